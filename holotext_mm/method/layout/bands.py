"""Horizontal bands of a region, where a heading, rule or table interrupts its columns."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import Boxes, compute_median, group_indices, merge_intervals
from holotext_mm.method.layout.columns import MIN_PROSE_WIDTH, measure_gutter
from holotext_mm.method.layout.rulings import Rulings

MIN_BAND_GAP = 1.5  # In text heights, between the middle halves of two rows.
MIN_RULE_COVERAGE = 0.8  # Of the region's width.
MIN_COLUMN_WIDTH_RATIO = 0.5  # A narrower column is a sidebar, which continues beside a table.
MIN_TABLE_ROWS = 3
MIN_CLOSING_GAP = 1.1  # Measured like MIN_BAND_GAP. It is about an empty line.
MAX_COLUMN_IMBALANCE = 2  # In text heights, between the ends of balanced columns.
MAX_CLOSING_ROWS = 6
MAX_CLOSING_WIDTH_RATIO = 0.7  # To its column. Wider lines continue the column.


def split_at_spanning_lines(boxes: Boxes, is_crossing: Array, gutter_x: float) -> Array:
    """Return the band of each line: either columns of prose, or everything between those."""
    rows = _find_rows(boxes)[0]
    is_spanning = np.bincount(rows, is_crossing) > 0
    bands = np.append(0, np.diff(is_spanning).cumsum())[rows]
    has_columns = [
        len(members) > 3
        and not is_spanning[rows[members[0]]]
        and measure_gutter(boxes.select_subset(members), gutter_x) is not None
        for members in group_indices(bands)
    ]
    return np.append(0, (np.diff(has_columns) != 0).cumsum())[bands]


def split_across_columns(boxes: Boxes, columns: Array, rulings: Rulings) -> Array:
    """Return the band of each line, in a region whose gutters no line crosses.

    A full-width rule ends the columns, and so does a table whose gaps coincide with the gutters,
    or a closing such as a letter's signature.
    """
    rows, gap_starts, gap_ends = _find_rows(boxes)
    height, left, right = compute_median(boxes.height), boxes.left.min(), boxes.right.max()
    rules = rulings.horizontal.clip_to_window(boxes.middle.min(), boxes.middle.max(), left, right)
    rule_y = np.sort(rules.position[rules.end - rules.start > MIN_RULE_COVERAGE * (right - left)])
    is_ruled = rule_y.searchsorted(gap_ends) > rule_y.searchsorted(gap_starts)
    is_cut = is_ruled | (gap_ends - gap_starts > MIN_BAND_GAP * height)
    is_closing = _find_closing_gap(boxes, columns, rows, gap_ends - gap_starts)
    is_cut |= is_closing
    column_widths = [boxes.width[members].max() for members in group_indices(columns)]
    if not is_cut.any() or min(column_widths) < MIN_COLUMN_WIDTH_RATIO * max(column_widths):
        return np.zeros(boxes.size, int)

    row_bands = np.append(0, is_cut.cumsum())
    bands, row_counts = row_bands[rows], np.bincount(row_bands)
    line_counts = np.bincount(bands)
    is_table = np.bincount(bands, boxes.width > MIN_PROSE_WIDTH * height) < 0.2 * line_counts
    is_table &= line_counts > (len(column_widths) + 0.5) * row_counts
    runs = np.append(0, np.diff(is_table).cumsum())
    is_table &= np.bincount(runs, row_counts)[runs] >= MIN_TABLE_ROWS
    is_boundary = np.diff(is_table) | ((is_ruled | is_closing)[is_cut] & ~is_table[1:])
    return np.append(0, is_boundary.cumsum())[bands]


def _find_closing_gap(boxes: Boxes, columns: Array, rows: Array, gaps: Array) -> Array:
    """Return a mask of the gap between balanced columns and a few short lines below them."""
    height, is_last_column = compute_median(boxes.height), columns == columns.max()
    is_closing = np.zeros(len(gaps), bool)
    is_below = np.arange(len(gaps)) >= rows[is_last_column].max()
    for row in np.flatnonzero(is_below & (gaps > MIN_CLOSING_GAP * height))[:1]:
        body, closing = boxes.select_subset(rows <= row), boxes.select_subset(rows > row)
        imbalance = body.middle.max() - boxes.middle[is_last_column].max()
        is_closing[row] = (
            imbalance < MAX_COLUMN_IMBALANCE * height
            and len(gaps) - row <= MAX_CLOSING_ROWS
            and closing.width.max() < MAX_CLOSING_WIDTH_RATIO * body.width.max()
        )
    return is_closing


def _find_rows(boxes: Boxes) -> tuple[Array, Array, Array]:
    return merge_intervals(boxes.middle - boxes.height / 4, boxes.middle + boxes.height / 4)
