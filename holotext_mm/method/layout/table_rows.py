"""The rows of a table. A row has several visual rows if one of its cells wraps."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import (
    Boxes,
    compute_median,
    find_values_in_ranges,
    is_line_full,
)
from holotext_mm.method.layout.rulings import Rulings
from holotext_mm.method.layout.table_detection import MAX_WRAP_PITCH

MIN_RULING_COVERAGE = 0.45  # Of the table's width.
WRAP_PITCH_RATIO = 0.86  # Lines closer than this fraction of the row pitch are in one cell.
MAX_STAGGER = 0.7  # In text heights. Vertically centered cells are offset by half a line.
MAX_WRAP_HEIGHT_RATIO = 1.6
MAX_CELL_PITCH = 2.5  # In text heights.
MAX_UNDERLINE_DISTANCE = 0.7  # In text heights, from the center line.
ALIGNMENT_TOLERANCE = 0.1  # In text heights.
MAX_AMOUNT_WIDTH = 5  # In text heights.
MIN_SINGLE_WORD_FRACTION = 0.85  # Of the lines in a column of values.


def assign_table_rows(
    boxes: Boxes, visual_rows: Array, columns: Array, rulings: Rulings, has_column_rulings: bool
) -> tuple[Array, bool]:
    """Return the table row of each line, and whether rulings separate all rows.

    Args:
        boxes: The table's lines.
        visual_rows: The visual row of each, from 0.
        columns: The table column of each.
        rulings: The page's ruling lines.
        has_column_rulings: Whether rulings separate the columns.
    """
    line_counts = np.bincount(visual_rows)
    boundary_count = len(line_counts) - 1  # Boundary k is between the visual rows k and k + 1.
    if not boundary_count:
        return visual_rows, False
    middles = np.bincount(visual_rows, boxes.middle) / line_counts
    steps, height = np.diff(middles), compute_median(boxes.height)

    # A link joins a line and the next one below it in its column.
    order = np.lexsort((visual_rows, columns))
    upper, lower = order[:-1], order[1:]
    is_link = (columns[upper] == columns[lower]) & (visual_rows[upper] < visual_rows[lower])
    upper, lower = upper[is_link], lower[is_link]
    upper_rows, lower_rows, link_columns = visual_rows[upper], visual_rows[lower], columns[upper]
    pitches = middles[lower_rows] - middles[upper_rows]

    column_widths = np.zeros(columns.max() + 1)
    np.maximum.at(column_widths, columns, boxes.width)
    is_value = _find_value_columns(boxes, columns, height)[link_columns]
    is_wrappable = is_line_full(boxes, upper, lower, column_widths[link_columns]) & ~is_value

    def count_links(mask: Array) -> Array:
        """Count the links in `mask` between the two visual rows of each boundary."""
        is_adjacent = lower_rows - upper_rows == 1
        return np.bincount(upper_rows[mask & is_adjacent], minlength=boundary_count)

    wrappable_counts = count_links(is_wrappable)
    link_counts = wrappable_counts + count_links(~is_wrappable)
    is_certain_break = (link_counts > 1) & ((count_links(is_value) > 0) | (wrappable_counts == 0))
    row_pitch = _estimate_row_pitch(steps[is_certain_break], pitches, height)
    is_wrap = pitches < min(WRAP_PITCH_RATIO * row_pitch, 1.2 * MAX_WRAP_PITCH * height)
    is_wrap &= boxes.height[lower] < MAX_WRAP_HEIGHT_RATIO * boxes.height[upper]
    # The headers of value columns can wrap.
    is_certain_break[0] &= steps[0] > WRAP_PITCH_RATIO * row_pitch or is_certain_break.sum() < 3
    is_value &= ~is_wrap | (upper_rows > 0) | is_certain_break[0]

    is_break = _find_ruled_boundaries(boxes, middles, rulings)
    is_ruled = is_break.sum() > max(2 * (is_certain_break & ~is_break).sum(), 1)
    if not is_ruled:
        # Without extra space between rows, a continuation is a row that only extends full lines.
        first_columns = np.full(len(line_counts), columns.max())
        np.minimum.at(first_columns, visual_rows, columns)
        is_continuation = wrappable_counts == line_counts[1:]
        is_continuation &= (first_columns[1:] > 0) | (2 * line_counts[1:] < line_counts.max())
        is_continuation &= steps < min(MAX_WRAP_PITCH * height, 1.1 * row_pitch)
        is_staggered = (steps < MAX_STAGGER * height) & (link_counts == 0)
        wrap_counts = np.bincount(upper_rows[is_wrap], minlength=len(middles))
        wrap_counts -= np.bincount(lower_rows[is_wrap], minlength=len(middles))
        is_joined = (wrap_counts.cumsum()[:-1] > 0) | is_continuation | is_staggered
        is_break |= is_certain_break | ~is_joined
    if not (is_ruled and has_column_rulings):
        is_break |= steps > MAX_CELL_PITCH * height
        # Two values with a label each are never one cell.
        rows = np.append(0, is_break.cumsum())
        is_merged = is_value & (rows[upper_rows] == rows[lower_rows])
        is_merged &= (line_counts[upper_rows] > 1) & (line_counts[lower_rows] > 1)
        boundaries = lower_rows[is_merged] - 1
        # Rulings take precedence if every such label can be the continuation of the one above.
        if not (is_ruled and wrappable_counts[boundaries].all()):
            is_break[boundaries] = True
    return np.append(0, is_break.cumsum())[visual_rows], bool(is_ruled)


def _find_value_columns(boxes: Boxes, columns: Array, height: float) -> Array:
    """Return which columns hold values that do not wrap, such as amounts, dates and codes."""
    line_counts = np.bincount(columns)
    is_value = np.bincount(columns, boxes.word_count < 2) >= MIN_SINGLE_WORD_FRACTION * line_counts
    # The amounts of a receipt may have a currency or tax code, but they are not left-aligned.
    _, left, right, *_ = boxes.select_subset(columns == columns.max())
    if compute_median(right - left) < MAX_AMOUNT_WIDTH * height:
        left_offsets, right_offsets = (abs(x - compute_median(x)) for x in (left, right))
        tolerance = ALIGNMENT_TOLERANCE * height
        is_value[-1] |= left_offsets.mean() > max(right_offsets.mean() / 2, tolerance)
        is_value[-1] |= len(right) > 2 and compute_median(right_offsets) < tolerance
    return is_value


def _find_ruled_boundaries(boxes: Boxes, middles: Array, rulings: Rulings) -> Array:
    """Return whether a ruling lies between each visual row and the next."""
    left, right = boxes.left.min(), boxes.right.max()
    y, starts, ends = rulings.horizontal.clip_to_window(middles[0], middles[-1], left, right)
    # An edge that stays within the ends of an adjacent line is its underline, or part of its ink.
    distances = MAX_UNDERLINE_DISTANCE * boxes.height
    lines, edges = find_values_in_ranges(y, boxes.middle - distances, boxes.middle + distances)
    is_underline = starts[edges] > boxes.left[lines] - distances[lines]
    is_underline &= ends[edges] < boxes.right[lines] + distances[lines]
    ends[edges[is_underline]] = starts[edges[is_underline]]
    lengths = np.bincount(middles.searchsorted(y) - 1, ends - starts, len(middles) - 1)
    return lengths > MIN_RULING_COVERAGE * (right - left)


def _estimate_row_pitch(break_steps: Array, pitches: Array, height: float) -> float:
    """Return the distance between the last line of a row and the first of the next."""
    if len(break_steps):  # Blank lines between groups of rows would raise the median.
        lower_quartile = np.sort(break_steps)[len(break_steps) // 4]
        return min(compute_median(break_steps), 1.1 * lower_quartile)
    wide_pitches = pitches[pitches > MAX_WRAP_PITCH * height]
    return float(wide_pitches.min()) if len(wide_pitches) else 1.1 * height
