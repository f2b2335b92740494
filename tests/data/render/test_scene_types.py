"""The content and labels of each scene type."""

import itertools
import re
import unicodedata

import cv2
import numpy as np
import pytest

from holotext_mm.data.render.renderer import DEFAULT_TYPE_WEIGHTS
from holotext_mm.data.render.sheet import Sheet
from holotext_mm.errors import InputError
from holotext_mm.method.geometry.polygons import measure_polygon
from tests.support.rendered_scenes import assert_labels_match_strokes, render_scenes


@pytest.mark.parametrize("scene_type", [name for name in DEFAULT_TYPE_WEIGHTS if name != "clutter"])
def test_word_polygons_tightly_enclose_strokes(scene_type):
    for scene in render_scenes(scene_type, 15 if scene_type == "scene" else 3, size=(256, 192)):
        assert scene.kind == scene_type and scene.words
        assert scene.image.shape == (192, 256, 3) and scene.image.dtype == np.uint8
        assert all(len(word.chars) == len(word.text) for word in scene.words)
        assert_labels_match_strokes(scene)


def test_word_gaps_are_narrower_than_gaps_between_lines_in_one_row():
    for scene in render_scenes("receipt", 4) + render_scenes("screenshot", 4):
        for word, next_word in itertools.pairwise(scene.words):
            if word.line == next_word.line:
                line = scene.lines[word.line]
                assert 0 < next_word.polygon[0, 0] - word.polygon[1, 0] < line[3, 1] - line[0, 1]
        for left, right in itertools.product(scene.lines, repeat=2):
            line_height = left[3, 1] - left[0, 1]
            if right[0, 0] > left[0, 0] and abs(right[0, 1] - left[1, 1]) < line_height / 2:
                assert right[0, 0] - left[1, 0] > 1.5 * line_height


def test_signs_include_rotated_and_curved_text():
    polygons = [word.polygon for scene in render_scenes("scene", 30) for word in scene.words]
    directions = np.array([polygon[1] - polygon[0] for polygon in polygons])
    assert (directions[:, 1] > 3 * abs(directions[:, 0])).any()
    assert any(len(polygon) > 4 for polygon in polygons)


def test_advert_words_contrast_with_background_and_some_only_in_hue():
    color_differences = []
    for scene in render_scenes("advert", 12, text_height=(24, 30)):
        for word in scene.words:
            mask = cv2.fillPoly(np.zeros((256, 256), np.uint8), [np.int32(word.polygon)], 1) > 0
            text, background = scene.image[mask & scene.strokes], scene.image[mask & ~scene.strokes]
            if min(len(text), len(background)) > 40:
                color_differences.append(np.median(text, 0) - np.median(background, 0))
    channel_contrasts = np.abs(color_differences).max(1)
    luma_contrasts = np.abs(np.dot(color_differences, [0.299, 0.587, 0.114]))
    assert len(color_differences) > 20 and channel_contrasts.min() > 12
    assert ((luma_contrasts < 25) & (channel_contrasts > 70)).any()


def test_clutter_has_no_text():
    for scene in render_scenes("clutter", 10):
        assert not (scene.words or scene.lines or scene.strokes.any())


def test_comb_field_is_one_word_and_one_line(monkeypatch):
    monkeypatch.setattr(Sheet, "draw_lines", lambda self, typesetter, x, y, *_, **__: y)
    for scene in render_scenes("comb", 4, size=(640, 192), text_height=(20, 20)):
        # Without the captions, only the fields remain.
        assert scene.words and len(scene.lines) == len(scene.words)
        for word in scene.words:
            assert re.fullmatch(r"\d{3,14}|[A-Z]{3,14}", word.text)
            # Each character has a box of at least one em, which is wider than its glyph.
            assert np.linalg.norm(word.polygon[1] - word.polygon[0]) > 20 * (len(word.text) - 1)


def test_drop_cap_is_its_own_word_and_line():
    for scene in render_scenes("drop_cap", 4, size=(384, 256), text_height=(16, 16)):
        initials = [word for word in scene.words if measure_polygon(word.polygon)[1] > 22]
        assert initials
        for initial in initials:
            assert len(initial.text) == 1
            assert sum(word.line == initial.line for word in scene.words) == 1
            assert np.allclose(scene.lines[initial.line], initial.polygon, atol=1)


@pytest.mark.slow
def test_hebrew_page_has_labeled_hebrew_words():
    try:
        scenes = render_scenes(
            "page", 3, fonts="train", scripts={"hebrew": 1}, text_height=(18, 18)
        )
    except InputError:
        pytest.skip("requires the fonts listed in docs/rendering.md")
    for scene in scenes:
        letters = [char for word in scene.words for char in word.text if char.isalpha()]
        assert letters and all(unicodedata.name(char).startswith("HEBREW") for char in letters)
        assert_labels_match_strokes(scene)
