"""Detection of the consecutive visual rows that form a table."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import Boxes, compute_median
from holotext_mm.method.layout.rulings import Rulings

# Distances in text heights.
MAX_SPACE_WIDTH = 1.3  # A wider gap in a row separates cells even if no other row has it.
MAX_ROW_PITCH = 3.6
MAX_ALIGNED_ROW_PITCH = 5  # If all cells of two rows are aligned.
MAX_WRAP_PITCH = 1.45  # Between the lines of one cell.
MAX_MARKER_WIDTH = 1.8  # Of a bullet or an item number.
FLUSH_TOLERANCE = 0.4
MAX_PROSE_PITCH = 1.9
MAX_JUSTIFIED_SPACE = 6

MIN_PROSE_WIDTH_RATIO = 0.7  # Relative to the widest line.
MAX_SINGLE_ROWS = 8  # The most consecutive visual rows with one line inside a table.
MIN_ROWS_WITH_NARROW_GAPS = 3


class _Row(NamedTuple):
    """A visual row. `lefts` and `rights` are the extents of its lines, sorted by x."""

    lefts: list[float]
    rights: list[float]
    middle: float
    height: float

    def count_overlaps(self, left: float, right: float) -> int:
        """Return the number of its lines that overlap the interval."""
        return bisect_left(self.lefts, right) - bisect_left(self.rights, left)


def find_table_ranges(
    boxes: Boxes, rows: Array, rulings: Rulings, is_prose_column: bool
) -> list[tuple[int, int]]:
    """Return the start and stop index in `boxes` of each table.

    Args:
        boxes: The lines of one column, sorted by visual row and then by x.
        rows: The visual row of each, from 0.
        rulings: The page's ruling lines.
        is_prose_column: Whether the column is known to be mostly running text.
    """
    starts = find_group_starts(rows)
    bounds = [*starts.tolist(), boxes.size]
    counts = np.diff(bounds)
    if counts.max() < 2:
        return []
    middles = np.add.reduceat(boxes.middle, starts) / counts
    heights = np.add.reduceat(boxes.height, starts) / counts
    lefts, rights = boxes.left.tolist(), boxes.right.tolist()
    visual_rows = [
        _Row(lefts[start:stop], rights[start:stop], middle, height)
        for start, stop, middle, height in zip(
            bounds, bounds[1:], middles.tolist(), heights.tolist()
        )
    ]
    gaps = np.append(boxes.left[1:] - boxes.right[:-1], 0) * np.append(np.diff(rows) == 0, False)
    has_wide_gap = np.maximum.reduceat(gaps, starts) > MAX_SPACE_WIDTH * heights

    is_unbroken = (counts == 1) & (boxes.width[starts] > MIN_PROSE_WIDTH_RATIO * boxes.width.max())
    is_unbroken &= boxes.right[starts] > boxes.right.max() - heights
    right_edges = sorted(boxes.right[starts[is_unbroken]].tolist())

    groups: list[list[int]] = []
    for index in np.flatnonzero(counts > 1).tolist():
        if groups and _continues_table(visual_rows[groups[-1][-1] : index + 1], rulings):
            groups[-1].append(index)
        else:
            groups.append([index])
    groups = [
        group
        for group in groups
        if (
            (len(group) >= MIN_ROWS_WITH_NARROW_GAPS or has_wide_gap[group].any())
            and (
                not (is_prose_column or _is_inside_paragraph(visual_rows, group, right_edges))
                or _has_table_gaps([visual_rows[index] for index in group])
            )
        )
        or _has_column_ruling(visual_rows[group[0]], visual_rows[group[-1]], rulings)
    ]
    ranges, min_row = [], 0
    for group, next_start in zip(groups, [*(group[0] for group in groups[1:]), len(starts)]):
        first, last = group[0], group[-1]
        template = max((visual_rows[index] for index in group), key=lambda row: len(row.lefts))
        first -= _count_attached_rows(visual_rows[min_row : first + 1][::-1], template, rulings)
        last += _count_attached_rows(visual_rows[last:next_start], template, rulings)
        ranges.append((bounds[first], bounds[last + 1]))
        min_row = last + 1
    return ranges


def _is_inside_paragraph(rows: list[_Row], group: list[int], right_edges: list[float]) -> bool:
    """Return whether the `group` of rows is spaced and aligned like the justified lines nearby.

    Args:
        rows: All visual rows of the column.
        group: The indices of the rows with several lines.
        right_edges: The sorted right ends of the long rows with one line.
    """
    members = [rows[index] for index in group]
    height = members[0].height
    tolerance = FLUSH_TOLERANCE * height
    flush_count = sum(
        bisect_left(right_edges, row.rights[-1] + tolerance)
        > bisect_left(right_edges, row.rights[-1] - tolerance)
        for row in members
    )
    is_embedded = any(
        rows[index + 1].middle - rows[index].middle < MAX_PROSE_PITCH * height
        for index in (group[0] - 1, group[-1])
        if 0 <= index < len(rows) - 1
    )
    return is_embedded and 2 * flush_count >= len(group)


def _has_table_gaps(members: list[_Row]) -> bool:
    """Return whether the gaps in rows are too wide or too well aligned for justified spaces."""
    height = members[0].height
    tolerance = FLUSH_TOLERANCE * height
    if len(members) > 1 and all(
        row.rights[0] - row.lefts[0] < MAX_MARKER_WIDTH * height for row in members
    ):
        return True  # A list.
    gap_starts = np.array([x for row in members for x in row.rights[:-1]])
    gap_ends = np.array([x for row in members for x in row.lefts[1:]])
    gap_width = compute_median(gap_ends - gap_starts) / height
    if gap_width > MAX_JUSTIFIED_SPACE:
        return True
    aligned_count = max(
        (x.searchsorted(x + tolerance) - np.arange(len(x))).max()
        for x in (np.sort(gap_starts), np.sort(gap_ends))
    )
    return bool(
        aligned_count
        > max(
            2 if gap_width > MAX_SPACE_WIDTH else 4, min(0.7 * len(members), 4 + 0.2 * len(members))
        )
    )


def _has_column_ruling(first: _Row, last: _Row, rulings: Rulings) -> bool:
    """Return whether a vertical ruling between the lines of `first` extends to `last`."""
    x, top, bottom = rulings.vertical
    low, high = sorted([first.middle, last.middle])
    return bool(
        np.any((first.rights[0] < x) & (x < first.lefts[-1]) & (top < low) & (high < bottom))
    )


def _continues_table(rows: list[_Row], rulings: Rulings) -> bool:
    """Return whether the first and last of `rows`, which have several lines, are in one table."""
    first, *inner_rows, last = rows
    tolerance = FLUSH_TOLERANCE * first.height
    is_aligned = len(first.lefts) == len(last.lefts) and all(
        abs(left - other_left) < tolerance or abs(right - other_right) < tolerance
        for left, right, other_left, other_right in zip(
            first.lefts, first.rights, last.lefts, last.rights
        )
    )
    max_pitch = MAX_ALIGNED_ROW_PITCH if is_aligned and not inner_rows else MAX_ROW_PITCH
    is_close = len(inner_rows) <= MAX_SINGLE_ROWS and all(
        lower.middle - upper.middle < max_pitch * max(upper.height, lower.height)
        for upper, lower in zip(rows, rows[1:])
    )
    is_interrupted = any(
        first.count_overlaps(row.lefts[0], row.rights[0]) > 1
        and last.count_overlaps(row.lefts[0], row.rights[0]) > 1
        for row in inner_rows
    )
    is_compatible = any(
        not _is_gap_covered(start, end, last) for start, end in zip(first.rights, first.lefts[1:])
    )
    return (is_close and is_compatible and not is_interrupted) or _has_column_ruling(
        first, last, rulings
    )


def _is_gap_covered(start: float, end: float, row: _Row) -> bool:
    index = bisect_left(row.lefts, start) - 1
    return index >= 0 and row.rights[index] > end


def _count_attached_rows(rows: list[_Row], template: _Row, rulings: Rulings) -> int:
    """Return how many rows at one end of a table belong to it, although they have only one line.

    Args:
        rows: The table's outermost row with several lines, and then the rows outward from it.
        template: The table's row with the most lines.
        rulings: The page's ruling lines.
    """
    if len(rows) < 2:
        return 0
    y, ruling_starts, ruling_ends = rulings.horizontal
    y = y[(ruling_starts < template.rights[0]) & (template.lefts[-1] < ruling_ends)]
    count = 0
    for inner, row in zip(rows, rows[1 : MAX_SINGLE_ROWS + 1]):
        left, right, step = row.lefts[0], row.rights[-1], row.middle - inner.middle
        if not _has_column_ruling(template, row, rulings):
            if template.count_overlaps(left, right) > 1 or row.height > 1.5 * template.height:
                break
            distances = (y - inner.middle) * np.sign(step)
            is_after_ruling = np.any((distances > 0) & (distances < abs(step)))
            is_enclosed = np.any(
                (distances > abs(step)) & (distances < abs(step) + 1.5 * row.height)
            )
            is_indented = left > template.rights[0]
            if is_after_ruling:
                max_pitch = MAX_ROW_PITCH if is_enclosed else 0
            elif is_indented or is_enclosed:
                max_pitch = 2.4
            else:  # Above a table, a line in its first column is usually a title.
                max_pitch = MAX_WRAP_PITCH if step > 0 else 0.8
            if abs(step) > max_pitch * max(row.height, inner.height):
                break
        count += 1
    return count
