"""Text in the margins that belongs to no sentence: running heads and feet, and line numbers."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import (
    Boxes,
    compute_median,
    has_row_neighbor,
    is_line_full,
    merge_intervals,
    sort_into_rows,
)

MAX_HEADER_LINES = 3
# Distances in text heights.
MIN_HEADER_GAP = 2.5
MAX_NUMBER_WIDTH = 2.2
MAX_DIGIT_WIDTH = 0.85  # A list marker is wider, as it has a period or a parenthesis.
MIN_NUMBERED_TEXT_WIDTH = 12
MAX_LIST_INDENT = 2.5  # A list's markers are no farther from their items.

MIN_FULL_LINE_FRACTION = 0.7
MAX_FULL_LIST_ITEMS = 5  # More consecutive one-line items do not all fill their line by chance.
MIN_TRANSCRIPT_ROWS = 20  # This many evenly spaced numbers count lines, even short ones.


def find_header_and_footer(boxes: Boxes) -> tuple[Array, Array]:
    """Return masks of the first and of the last row, each if it is short and set apart."""
    half_heights = boxes.height / 4
    rows, gap_starts, gap_ends = merge_intervals(
        boxes.middle - half_heights, boxes.middle + half_heights
    )
    gaps = gap_ends - gap_starts
    if len(gaps) < 3:
        return np.zeros(boxes.size, bool), np.zeros(boxes.size, bool)
    height = compute_median(boxes.height)
    min_gap = max(MIN_HEADER_GAP * height, 2 * compute_median(gaps))

    def select_row(mask: Array, gap: float) -> Array:
        is_small = mask.sum() <= MAX_HEADER_LINES and boxes.height[mask].max() < 1.3 * height
        # A long line can be the end or the start of a paragraph that continues on another page.
        return mask & (gap > min_gap and is_small)

    return select_row(rows == 0, gaps[0]), select_row(rows == len(gaps), gaps[-1])


def find_line_numbers(boxes: Boxes) -> Array:
    """Return a mask of the line numbers on either side of one column of text.

    Unlike list markers or a table's first column, they stand beside lines in mid-paragraph.
    """
    is_narrow = boxes.width < MAX_NUMBER_WIDTH * boxes.height
    is_long = boxes.width > MIN_NUMBERED_TEXT_WIDTH * boxes.height
    if is_narrow.sum() < 2 or is_long.sum() < 2:
        return np.zeros(boxes.size, bool)
    # Only the text beside the candidates counts, since a heading may extend over them.
    is_beside = has_row_neighbor(boxes, boxes.select_subset(is_narrow), 0.5) & ~is_narrow
    if is_beside.sum() >= 2:
        is_left = is_narrow & (boxes.right < boxes.left[is_beside].min())
        is_right = is_narrow & (boxes.left > boxes.right[is_beside].max())
        for mask, is_before_text in (is_left, True), (is_right, False):
            if mask.sum() >= 2 and _are_line_numbers(boxes, mask, is_before_text):
                return mask
    return np.zeros(boxes.size, bool)


def _are_line_numbers(boxes: Boxes, mask: Array, is_before_text: bool) -> bool:
    numbers, height = boxes.select_subset(mask), compute_median(boxes.height)
    if numbers.left.max() > numbers.right.min():
        return False
    is_inside = boxes.middle > numbers.middle.min() - height
    is_inside &= boxes.middle < numbers.middle.max() + height
    if np.sum(is_inside & ~mask) < 2:
        return False
    text, rows = sort_into_rows(boxes.select_subset(is_inside & ~mask))
    if text.size > 1.25 * (rows[-1] + 1):  # A table has several cells per row.
        return False
    if compute_median(numbers.width / numbers.height) < 0.55 and numbers.size > 9:  # Bullets.
        return False
    number_pitches = np.diff(np.sort(numbers.middle))
    is_even = abs(number_pitches - compute_median(number_pitches)) < height / 2
    if numbers.size >= MIN_TRANSCRIPT_ROWS and is_even.all() and is_before_text:
        return True

    lower = np.flatnonzero(has_row_neighbor(text, numbers, 0.5)[1:]) + 1
    is_full = is_line_full(text, lower - 1, lower, text.width.max())
    if not len(lower) or is_full.mean() < MIN_FULL_LINE_FRACTION:
        return False
    if compute_median(text.width) < MIN_NUMBERED_TEXT_WIDTH * height:
        return False
    if len(lower) + 1 < 0.5 * text.size:  # Such as every fifth line.
        line_pitch = compute_median(np.diff(text.middle))
        return bool(is_even.all() and compute_median(number_pitches) > 4.5 * line_pitch)
    gap = text.left.min() - numbers.right.max()
    is_distinct = numbers.size > MAX_FULL_LIST_ITEMS or gap > MAX_LIST_INDENT * height
    is_distinct |= (numbers.width / numbers.height).min() < MAX_DIGIT_WIDTH
    return bool(
        is_before_text and is_distinct and numbers.size > 2 and len(lower) > 0.7 * (text.size - 1)
    )
