"""Lines as axis-aligned boxes in the rectified page, and the queries that layout analysis shares.

In the rectified page, rows are horizontal and x increases in the page's reading order.
"""

import statistics
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from holotext_mm.method.geometry.groups import build_ragged_range, find_group_starts
from holotext_mm.method.geometry.polygons import Array

# Distances in text heights.
ROW_TOLERANCE = 0.55  # The largest vertical distance between consecutive centers in a visual row.
MAX_ROW_SPREAD = 0.8  # The largest vertical distance between any two centers in a visual row.
MAX_ROW_OVERLAP = 0.7  # Lines that overlap more horizontally are in different visual rows.
SPACE_WIDTH = 0.3


class Boxes(NamedTuple):
    """Lines in the rectified page. Each field is an (n,) array, and distances are in pixels.

    Attributes:
        line: The index of the line in the page's list of lines.
        left, right: Its horizontal extent.
        middle: The y of its center line.
        height: Its text height.
        word_count: Its number of words. An unspaced script counts several per detected word.
        first_word_width: The width of its first word.
    """

    line: Array
    left: Array
    right: Array
    middle: Array
    height: Array
    word_count: Array
    first_word_width: Array

    @property
    def size(self) -> int:
        return len(self.line)

    @property
    def width(self) -> Array:
        return self.right - self.left

    def select_subset(self, indices: Array | slice) -> "Boxes":
        """Return the boxes at `indices`, which may also be a mask or a slice."""
        return Boxes(*[values[indices] for values in self])


def compute_median(values: Array) -> float:
    """Return the median. On few values, NumPy's is ten times slower."""
    return statistics.median(values.tolist())


def group_indices(labels: Array) -> list[Array]:
    """Return the indices that have each label, by increasing label."""
    order = np.argsort(labels, kind="stable")
    bounds = [*find_group_starts(labels[order]).tolist(), len(order)]
    return [order[start:stop] for start, stop in pairwise(bounds)]


def merge_intervals(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Merge overlapping intervals into runs.

    Returns:
        The run index of each interval, and the start and the end of each gap between runs.
    """
    order = np.argsort(low, kind="stable")
    gap_starts, gap_ends = np.maximum.accumulate(high[order])[:-1], low[order][1:]
    is_gap = gap_ends > gap_starts
    runs = np.zeros(len(low), int)
    runs[order[1:]] = is_gap.cumsum()
    return runs, gap_starts[is_gap], gap_ends[is_gap]


def find_values_in_ranges(values: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the range index and the value index of each pair with `low <= value < high`."""
    order = np.argsort(values, kind="stable")
    starts, stops = values[order].searchsorted([low, high])
    ranges, offsets = build_ragged_range(np.maximum(stops - starts, 0))
    return ranges, order[starts[ranges] + offsets]


def count_covering_intervals(low: Array, high: Array, positions: Array) -> Array:
    """Return the number of open intervals that contain each position."""
    return np.sort(low).searchsorted(positions) - np.sort(high).searchsorted(positions, "right")


def has_row_neighbor(boxes: Boxes, others: Boxes, tolerance: float = 0.35) -> Array:
    """Return whether each box has one of `others` within `tolerance` heights vertically."""
    distances = tolerance * boxes.height
    limits = [boxes.middle - distances, boxes.middle + distances]
    starts, stops = np.sort(others.middle).searchsorted(limits)
    return stops > starts


def is_line_full(boxes: Boxes, upper: Array, lower: Array, column_width: Array | float) -> Array:
    """Return whether the first word of each `lower` line does not fit after its `upper` line.

    That is true wherever text was wrapped to a column of `column_width`.
    """
    required_width = boxes.first_word_width[lower] + SPACE_WIDTH * boxes.height[lower]
    return boxes.width[upper] + required_width > column_width


def assign_visual_rows(boxes: Boxes) -> Array:
    """Return the visual row of each box, from the top: its set of boxes side by side."""
    order = np.argsort(boxes.middle, kind="stable")
    _, left, right, middle, height, *_ = boxes.select_subset(order)
    steps = middle[1:] - middle[:-1]
    is_start = np.append(True, steps > ROW_TOLERANCE * (height[1:] + height[:-1]) / 2)
    while True:
        rows, starts = is_start.cumsum() - 1, is_start.nonzero()[0]
        row_heights = np.maximum.reduceat(height, starts)
        spreads = np.maximum.reduceat(middle, starts) - middle[starts]
        is_invalid = spreads > MAX_ROW_SPREAD * row_heights
        by_x = np.lexsort((left, rows))
        first, second = by_x[:-1], by_x[1:]
        overlaps = np.minimum(right[first], right[second]) - left[second]
        min_sizes = np.minimum(height, right - left)
        is_stacked = overlaps > MAX_ROW_OVERLAP * np.minimum(min_sizes[first], min_sizes[second])
        is_stacked &= abs(middle[first] - middle[second]) > height[first] / 4
        is_invalid[rows[first[is_stacked & ~is_start[1:]]]] = True
        if not is_invalid.any():
            return rows[np.argsort(order)]
        inner_steps = np.append(0, steps) * ~is_start
        max_steps = np.maximum.reduceat(inner_steps, starts)
        is_start |= is_invalid[rows] & (inner_steps >= 0.9 * max_steps[rows])


def sort_into_rows(boxes: Boxes) -> tuple[Boxes, Array]:
    """Sort boxes by visual row and then by x. Also return the visual row of each sorted box."""
    rows = assign_visual_rows(boxes)
    order = np.lexsort((boxes.left, rows))
    return boxes.select_subset(order), rows[order]
