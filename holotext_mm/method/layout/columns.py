"""Detection of the gutters between columns of running text, as opposed to those of a table."""

import numpy as np

from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import (
    Boxes,
    compute_median,
    find_values_in_ranges,
    group_indices,
    has_row_neighbor,
    is_line_full,
    merge_intervals,
)
from holotext_mm.method.layout.rulings import Rulings

# Distances in text heights.
MIN_PROSE_WIDTH = 10  # Narrower lines are prose only if they are wrapped.
MIN_NARROW_PROSE_WIDTH = 5
MIN_SIDEBAR_WIDTH = 2.5  # A narrower strip holds bullets or numbers.
MAX_PROSE_PITCH = 3
MAX_RULING_DISTANCE = 1.5  # From the center of a row to the ruling that bounds it.
MAX_TABLE_ROW_HEIGHT = 10

MIN_WORDS_PER_LINE = 2.2
MIN_UNBROKEN_FRACTION = 0.2  # Of the rows. In a table, nearly all have several lines.
MIN_FULL_LINE_FRACTION = 0.7
PAIR_PITCH_RATIO = 0.9  # Of the pitch within a two-line cell to the pitches around it.
SIMILAR_WIDTH_RATIO = 0.7  # The columns of a page are at least this similar in width.


def is_prose(boxes: Boxes) -> bool:
    """Return whether a strip is running text: closely spaced lines that fill their column."""
    if boxes.size < 2:
        return False
    height = compute_median(boxes.height)
    if boxes.width.max() < MIN_NARROW_PROSE_WIDTH * height:
        return False
    rows = merge_intervals(boxes.middle - height / 4, boxes.middle + height / 4)[0]
    order = np.lexsort((boxes.left, rows))
    boxes, starts = boxes.select_subset(order), find_group_starts(rows[order])
    if len(starts) < 2 or compute_median(np.diff(boxes.middle[starts])) > MAX_PROSE_PITCH * height:
        return False
    if _has_long_lines(boxes.width, height):
        return True
    if np.mean(np.bincount(rows) == 1) < MIN_UNBROKEN_FRACTION:
        return False
    # Justified lines can be broken at wide spaces, so the pieces of each row are joined.
    lines = boxes.select_subset(starts)._replace(
        right=np.maximum.reduceat(boxes.right, starts),
        word_count=np.add.reduceat(boxes.word_count, starts),
    )
    if lines.size < 4 or lines.word_count.mean() < MIN_WORDS_PER_LINE:
        return False
    indices, pitches = np.arange(lines.size), np.diff(lines.middle)
    column_width = np.sort(lines.width)[int(0.8 * lines.size)]
    is_wrapped = is_line_full(lines, indices[:-1], indices[1:], column_width)
    is_wrapped &= pitches < min(1.8 * height, 1.2 * compute_median(pitches))
    is_wide = column_width > MIN_PROSE_WIDTH * height
    return bool(is_wrapped.mean() >= (0.5 if is_wide else MIN_FULL_LINE_FRACTION))


def _has_long_lines(widths: Array, height: float) -> bool:
    """Return whether most of the text is in long lines of similar width."""
    widths = np.sort(widths)
    width = widths[widths.cumsum().searchsorted(widths.sum() / 3)]
    min_width = MIN_PROSE_WIDTH * height * (1 if len(widths) > 2 else 1.5)
    return bool(
        width >= min_width and width > min(0.7 * widths[int(0.9 * len(widths))], 20 * height)
    )


def assign_columns(boxes: Boxes, rulings: Rulings) -> Array:
    """Return the text column of each line, from the gutters that run through the whole region."""
    strip_indices, gutter_starts, gutter_ends = merge_intervals(boxes.left, boxes.right)
    if not len(gutter_starts):
        return strip_indices
    strips = [boxes.select_subset(members) for members in group_indices(strip_indices)]
    prose_flags = [is_prose(strip) for strip in strips]
    is_boundary = np.zeros(len(gutter_starts), bool)
    for index, (first, second) in enumerate(zip(strips, strips[1:])):
        if prose_flags[index] and prose_flags[index + 1]:
            is_boundary[index] = True
        elif prose_flags[index]:
            is_boundary[index] = _is_sidebar(
                second, first, boxes.select_subset(strip_indices <= index)
            )
        elif prose_flags[index + 1]:
            is_boundary[index] = _is_sidebar(
                first, second, boxes.select_subset(strip_indices > index)
            )
        elif min(first.size, second.size) > 2:
            sides = (
                boxes.select_subset(strip_indices <= index),
                boxes.select_subset(strip_indices > index),
            )
            is_boundary[index] = _compute_aligned_fraction(*sides) < 0.5
    for index in np.flatnonzero(is_boundary).tolist():
        gutter = gutter_starts[index], gutter_ends[index]
        first, second = strips[index : index + 2]
        row_rulings = _find_crossing_rulings(first, second, gutter, rulings)
        is_table = _is_ruled_across(first, second, gutter, row_rulings, rulings)
        if not all(prose_flags[index : index + 2]):
            is_table |= _are_cells_centered(first, second) or _has_ruled_header(boxes, row_rulings)
        is_boundary[index] = not is_table
    if _has_key_column(strips, prose_flags, is_boundary):
        is_boundary[:] = False
    return np.append(0, is_boundary.cumsum())[strip_indices]


def find_gutter_crossings(boxes: Boxes) -> tuple[Array, float]:
    """Return a mask of the lines that cross the most probable gutter, and that gutter's x."""
    by_left, by_right = np.argsort(boxes.left), np.argsort(boxes.right)
    widths, positions = boxes.width, boxes.right[by_right]
    widths_before = widths[by_right].cumsum()
    widths_after = np.append(widths[by_left][::-1].cumsum()[::-1], 0)
    widths_after = widths_after[np.searchsorted(boxes.left[by_left], positions)]
    crossing_widths = widths.sum() - widths_before - widths_after
    scores = np.minimum(widths_before, widths_after) / (crossing_widths + widths.mean())
    x = positions[np.argmax(scores)]
    return (boxes.left < x) & (x < boxes.right), float(x)


def measure_gutter(boxes: Boxes, gutter_x: float) -> tuple[float, float] | None:
    """Return the extent of the gutter at `gutter_x`, or None unless it has prose on both sides."""
    left_side = boxes.select_subset(boxes.right <= gutter_x)
    right_side = boxes.select_subset(boxes.left >= gutter_x)
    if min(left_side.size, right_side.size) < 2:
        return None
    if is_prose(left_side):
        if not (is_prose(right_side) or _is_similar_column(right_side, left_side)):
            return None
    elif not (_is_similar_column(left_side, right_side) and is_prose(right_side)):
        return None
    return left_side.right.max(), right_side.left.min()


def find_insets(boxes: Boxes, is_crossing: Array, gutter_x: float) -> Array:
    """Return a mask of the quotations and captions on a gutter, which prose flows around."""
    crossing = boxes.select_subset(is_crossing)
    is_inset = np.zeros(boxes.size, bool)
    left_side = boxes.select_subset(boxes.right <= gutter_x)
    right_side = boxes.select_subset(boxes.left >= gutter_x)
    # One side may have a blank line at this level.
    is_flanked = has_row_neighbor(crossing, left_side, 0.7) & has_row_neighbor(
        crossing, right_side, 2
    )
    is_flanked |= has_row_neighbor(crossing, right_side, 0.7) & has_row_neighbor(
        crossing, left_side, 2
    )
    is_flanked &= (
        np.minimum(gutter_x - crossing.left, crossing.right - gutter_x) > crossing.height / 2
    )
    is_flanked &= crossing.middle > boxes.middle.min() + crossing.height / 2  # Not a title.
    if not is_flanked.any():
        return is_inset
    inset_indices = np.flatnonzero(is_crossing)[is_flanked]
    is_inset[inset_indices] = True
    # Short lines of an inset, such as its last one, may lie on one side of the gutter.
    insets = boxes.select_subset(inset_indices)
    is_inner = boxes.left > insets.left.min() - boxes.height / 2
    is_inner &= boxes.right < insets.right.max() + boxes.height / 2
    return is_inset | (is_inner & has_row_neighbor(boxes, insets, 2))


def _compute_aligned_fraction(first: Boxes, second: Boxes) -> float:
    """Return the fraction of lines with a neighbor in their row: the higher of both sides."""
    return max(has_row_neighbor(first, second).mean(), has_row_neighbor(second, first).mean())


def _are_cells_centered(first: Boxes, second: Boxes) -> bool:
    """Return whether lines of one strip are centered on two-line cells of the other."""
    match_count = 0
    for strip, other in (first, second), (second, first):
        middles, height = np.sort(strip.middle), compute_median(strip.height)
        pitches = np.concatenate([[np.inf], np.diff(middles), [np.inf]])
        is_pair = pitches[1:-1] < PAIR_PITCH_RATIO * np.minimum(pitches[:-2], pitches[2:])
        is_pair &= (pitches[1:-1] > 0.7 * height) & (pitches[1:-1] < 1.5 * height)
        centers = ((middles[1:] + middles[:-1]) / 2)[is_pair]
        pairs, _ = find_values_in_ranges(other.middle, centers - height / 4, centers + height / 4)
        match_count += len(pairs)
    return match_count >= max(2, min(first.size, second.size) / 4)


def _is_similar_column(strip: Boxes, body: Boxes) -> bool:
    """Return whether a strip has sentences, and about the width of the prose beside it."""
    width = strip.right.max() - strip.left.min()
    word_count = np.average(strip.word_count, weights=strip.width)
    return bool(width > SIMILAR_WIDTH_RATIO * body.width.max() and word_count > MIN_WORDS_PER_LINE)


def _is_sidebar(strip: Boxes, body: Boxes, body_side: Boxes) -> bool:
    """Return whether a strip beside prose is read separately, and not as a cell of each row."""
    relative_width = compute_median(strip.width / strip.height)
    if _is_similar_column(strip, body):
        return True
    if relative_width < MIN_SIDEBAR_WIDTH or strip.size < 2:
        return False
    is_short = np.ptp(strip.middle) < 0.6 * np.ptp(body.middle)
    if is_short and compute_median(np.diff(np.sort(strip.middle))) < 2 * strip.height.max():
        return bool(body.size > 5)
    return _compute_aligned_fraction(strip, body_side) < 0.6


def _find_crossing_rulings(
    first: Boxes, second: Boxes, gutter: tuple[float, float], rulings: Rulings
) -> Array:
    """Return the y of the rulings across two strips. The edges of an image are shorter."""
    y, starts, ends = rulings.horizontal
    is_crossing = starts < (3 * first.left.min() + gutter[0]) / 4
    return y[is_crossing & (ends > (3 * second.right.max() + gutter[1]) / 4)]


def _is_ruled_across(
    first: Boxes, second: Boxes, gutter: tuple[float, float], row_rulings: Array, rulings: Rulings
) -> bool:
    """Return whether `row_rulings`, which are y values, divide two strips into a table's rows."""
    middles = np.append(first.middle, second.middle)
    top, bottom = middles.min(), middles.max()
    row_rulings = row_rulings[(top < row_rulings) & (row_rulings < bottom)]
    has_column_ruling = len(rulings.vertical.clip_to_window(*gutter, top, bottom).position) > 0
    # The rules between the articles of a newspaper are farther apart.
    row_heights = np.diff(np.sort([top, *row_rulings, bottom]))
    is_dense = row_heights.max() < MAX_TABLE_ROW_HEIGHT * compute_median(first.height)
    return bool(is_dense and len(row_rulings) >= (1 if has_column_ruling else 2))


def _has_ruled_header(boxes: Boxes, row_rulings: Array) -> bool:
    """Return whether rulings enclose the first row, and another one follows the last row."""
    height, top, bottom = compute_median(boxes.height), boxes.middle.min(), boxes.middle.max()
    starts = np.array([top - MAX_RULING_DISTANCE * height, top, bottom])
    ranges, _ = find_values_in_ranges(row_rulings, starts, starts + MAX_RULING_DISTANCE * height)
    return len(set(ranges.tolist())) == len(starts)


def _has_key_column(strips: list[Boxes], prose_flags: list[bool], is_boundary: Array) -> bool:
    """Return whether short cells share rows with prose, which makes the whole region a table."""
    for index, strip in enumerate(strips):
        if prose_flags[index] or strip.size < 2 or not is_boundary.any():
            continue
        is_attached = index > 0 and prose_flags[index - 1] and not is_boundary[index - 1]
        is_attached |= (
            index < len(is_boundary) and prose_flags[index + 1] and not is_boundary[index]
        )
        if is_attached and (strip.width / strip.height).max() > 1.5:
            return True
    return False
