"""Constructed page layouts, whose lines are identified by their scores."""

import numpy as np

from holotext_mm import Result
from holotext_mm.method.geometry.polygons import cut_equal_cells, cut_polygon
from holotext_mm.method.structures import Layout, TextInstance
from tests.support.shapes import make_box

BLANK_IMAGE = np.zeros((1, 1, 3), np.uint8)
WORD_WIDTH = 45


def make_line(x, y, width, height=14):
    """Return a horizontal line that starts at `x` and is centered on `y`."""
    return make_box(x + width / 2, y, width, height)


def make_paragraph(x, y, width, line_count, pitch=20, height=14, indent=0):
    """Return the lines of a justified paragraph. The last one is short."""
    starts, ends = [indent] + [0] * (line_count - 1), [width] * (line_count - 1) + [0.6 * width]
    return [
        make_line(x + start, y + pitch * index, end - start, height)
        for index, (start, end) in enumerate(zip(starts, ends))
    ]


def make_table(y, row_count, columns, pitch=22):
    """Return a one-line block per cell. A column is (x, widths to cycle through); 0 is empty."""
    return [
        [make_line(x, y + pitch * row, widths[row % len(widths)])]
        for row in range(row_count)
        for x, widths in columns
        if widths[row % len(widths)]
    ]


def build_result(polygons, image=BLANK_IMAGE, split_words=False):
    """Analyze shuffled lines, each with its index in `polygons` as its score.

    A line is one word, or with `split_words` has a word per `WORD_WIDTH` pixels.
    """
    lines = [
        TextInstance(polygon, index, cut_equal_cells(polygon, 2))
        for index, polygon in enumerate(polygons)
    ]
    lines = [lines[index] for index in np.random.default_rng(0).permutation(len(lines))]
    words = [word for line in lines for word in _split_line(line)] if split_words else lines
    return Result(image, Layout(words, lines))


def _split_line(line):
    count = max(round(np.ptp(line.polygon[:, 0]) / WORD_WIDTH), 1)
    cuts = ((np.arange(count)[:, None] + [0.02, 0.98]) / count).ravel()
    quads = cut_polygon(line.polygon, cuts)[::2]
    return [TextInstance(quad, line.score, cut_equal_cells(quad, 6)) for quad in quads]


def get_line_ids(result):
    """Return the scores of the lines of each block."""
    return [[line.score for line in block.lines] for block in result.blocks]


def assert_blocks_equal(expected_blocks, result):
    """Assert that `result` has the blocks whose concatenated lines it was built from."""
    ids = iter(range(len(result.lines)))
    assert get_line_ids(result) == [[next(ids) for _ in block] for block in expected_blocks]
