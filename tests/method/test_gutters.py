"""Splitting of lines at gutters, on synthetic boxes."""

import numpy as np
import pytest

from holotext_mm.method.cores.gutters import split_lines_at_gutters
from holotext_mm.method.geometry.polygons import EMPTY_QUADS, compute_unit_vectors, measure_polygon
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import make_box


def compute_split_lengths(row_count, gap, word_spacing=2, odd_row_shift=0, skew=0.0):
    """Split rows of eight 50x16 words with `gap` after the fourth, and return the line lengths."""
    rotation = compute_unit_vectors(np.array([skew, skew + np.pi / 2]))
    layout = Layout()
    for row in range(row_count):
        centers = np.arange(8) * (50 + word_spacing) + np.repeat([0, gap - word_spacing], 4)
        centers += odd_row_shift * (row % 2)
        words = [make_box(x, 20 * row, 50, 16) for x in centers]
        line = make_box(centers.mean(), 20 * row, np.ptp(centers) + 50, 16)
        layout.words += [TextInstance(word @ rotation, 1, EMPTY_QUADS) for word in words]
        layout.lines.append(TextInstance(line @ rotation, 1, EMPTY_QUADS))
    lines = split_lines_at_gutters(layout, skew).lines
    return [round(measure_polygon(line.polygon)[0]) for line in lines]


@pytest.mark.parametrize("skew", [0, 0.1])
def test_every_line_is_split_at_gutter(skew):
    assert compute_split_lengths(10, gap=10, skew=skew) == [206] * 20


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(dict(row_count=3), id="too few rows"),
        pytest.param(dict(row_count=10, odd_row_shift=20), id="unaligned gaps"),
        pytest.param(dict(row_count=10, word_spacing=10), id="monospace"),
    ],
)
def test_line_is_not_split_at_wide_space(options):
    assert len(compute_split_lengths(gap=10, **options)) == options["row_count"]
