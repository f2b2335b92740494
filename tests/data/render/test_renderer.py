"""The renderer's determinism and options."""

import pickle

import numpy as np
import pytest

from holotext_mm.data.render import Renderer, glyphs
from holotext_mm.data.render.renderer import DEFAULT_TYPE_WEIGHTS
from holotext_mm.errors import InputError
from tests.support.rendered_scenes import render_scenes


def test_render_is_independent_of_cache_state_and_call_order():
    renderer = Renderer(fonts="builtin")
    expected = [renderer.render(seed) for seed in range(6)]
    glyphs._get_cached_rasterizer.cache_clear()
    unpickled_renderer = pickle.loads(pickle.dumps(renderer))
    for seed in reversed(range(6)):
        scene = unpickled_renderer.render(np.int64(seed))
        assert np.array_equal(scene.image, expected[seed].image)
        assert [word.text for word in scene.words] == [word.text for word in expected[seed].words]
    assert not np.array_equal(expected[0].image, expected[1].image)


def test_size_sets_word_count_and_text_height_sets_line_height():
    [short] = render_scenes("receipt", 1, size=(300, 200), text_height=(14, 14))
    [tall] = render_scenes("receipt", 1, size=(300, 2000), text_height=(14, 14))
    assert len(tall.words) > 5 * len(short.words)
    line_heights = [np.hypot(*(line[0] - line[-1])) for line in tall.lines]
    assert 9 < np.median(line_heights) < 16


@pytest.mark.parametrize("size", [(1, 1), (9, 300), (300, 9)])
def test_render_supports_extreme_sizes(size):
    for scene_type in DEFAULT_TYPE_WEIGHTS:
        assert render_scenes(scene_type, 1, size=size)[0].image.shape == (size[1], size[0], 3)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("size", (0, 10)),
        ("kinds", {"poster": 1}),
        ("kinds", {"page": 0}),
        ("kinds", {"page": -1}),
        ("scripts", {"chinese": 1}),
        ("fonts", "all"),
        ("text_height", (20, 10)),
        ("backgrounds", [np.zeros((9, 9), np.uint8)]),
    ],
)
def test_renderer_rejects_invalid_option(parameter, value):
    with pytest.raises(InputError, match=f"^{parameter}.* must .*, got "):
        Renderer(**{"fonts": "builtin", parameter: value})
