"""Rendering of test scenes, and assertions on their labels."""

import numpy as np
import shapely

from holotext_mm.data.render import Renderer


def render_scenes(scene_type, count, **options):
    """Render seeds 0 to `count - 1` of one scene type, by default with the built-in font."""
    renderer = Renderer(kinds={scene_type: 1}, **{"fonts": "builtin", **options})
    return [renderer.render(seed) for seed in range(count)]


def assert_labels_match_strokes(scene):
    """Assert that the word polygons are valid, cover all stroke pixels and are tight."""
    height, width = scene.strokes.shape
    image_box = shapely.box(0, 0, width, height)
    stroke_points = np.argwhere(scene.strokes)[:, ::-1] + 0.5
    is_covered = np.zeros(len(stroke_points), bool)
    for word in scene.words:
        polygon, shape = word.polygon, shapely.Polygon(word.polygon)
        top, bottom = np.split(polygon, 2)
        left, right = polygon[[0, -1]], np.array([top[-1], bottom[0]])
        text_height = np.hypot(*(left[0] - left[1]))
        tolerance = 1 + 0.03 * text_height
        assert polygon.dtype == word.chars.dtype == np.float32
        assert shape.is_valid and shape.intersects(image_box)
        assert shape.exterior.is_ccw  # The y axis points down, so this is clockwise on screen.
        assert shapely.Polygon(scene.lines[word.line]).buffer(tolerance).contains(shape)
        # The character polygons partition the word polygon.
        assert np.allclose(word.chars[0, [0, 3]], left, atol=0.01)
        assert np.allclose(word.chars[-1, [1, 2]], right, atol=0.6)
        assert np.allclose(word.chars[:-1, [1, 2]], word.chars[1:, [0, 3]], atol=0.01)
        is_inside = shapely.contains_xy(shape.buffer(tolerance), *stroke_points.T)
        is_covered |= is_inside
        if image_box.contains(shape) and text_height > 14:
            word_strokes = shapely.multipoints(stroke_points[is_inside])
            for side in (top, right, bottom, left):
                assert shapely.LineString(side).distance(word_strokes) < 1.5 + tolerance, word.text
    assert is_covered.all()
    assert {word.line for word in scene.words} == set(range(len(scene.lines)))
