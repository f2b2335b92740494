"""Character segmentation from the character heatmap."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm.method.cores.peaks import find_char_cuts
from holotext_mm.method.cores.targets import compute_char_heatmap
from holotext_mm.method.geometry.polygons import cut_polygon
from tests.support.shapes import make_box


def draw_heatmap(word, cuts, shape=(160, 160)):
    _, pixels, values = compute_char_heatmap(cut_polygon(word, np.array(cuts)), shape)
    heatmap = np.zeros(shape, np.float32)
    heatmap.ravel()[pixels] = values
    return heatmap


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(6, 16), min_size=1, max_size=8), st.integers(-89, 89))
def test_find_char_cuts_recovers_character_boundaries(widths, degrees):
    length = sum(widths)
    word, expected_cuts = make_box(80, 80, length, 14, degrees), np.cumsum([0, *widths]) / length
    [cuts] = find_char_cuts(draw_heatmap(word, expected_cuts), [word])
    assert cuts == pytest.approx(expected_cuts, abs=1 / length)


@pytest.mark.parametrize(("height", "expected_char_count"), [(6, 5), (20, 1)])
def test_low_amplitude_peaks_split_small_text_only(height, expected_char_count):
    word = make_box(80, 80, 4 * height, height)
    heatmap = 0.5 + 0.06 * draw_heatmap(word, np.linspace(0, 1, 6))
    assert len(find_char_cuts(heatmap, [word])[0]) == expected_char_count + 1


def test_find_char_cuts_ignores_neighboring_character_in_margin():
    heatmap = draw_heatmap(make_box(80, 80, 100, 20), np.linspace(0, 1, 11))
    [cuts] = find_char_cuts(heatmap, [make_box(80, 80, 48, 20)])
    assert 56 + 48 * cuts == pytest.approx([56, 70, 80, 90, 104], abs=1)
