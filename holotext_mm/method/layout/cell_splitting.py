"""Splitting of the lines that the detector continued from one cell or column into the next."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.baselines import PageFrame
from holotext_mm.method.layout.blocks import TextBlock
from holotext_mm.method.layout.boxes import group_indices, merge_intervals
from holotext_mm.method.layout.lines import TextLines
from holotext_mm.method.layout.rulings import Rulings

# Distances in text heights.
MIN_CELL_GAP = 0.4  # A narrower gap at a column separator is a space in a spanning cell.
MIN_ALIGNED_GAP = 0.6  # A space is narrower, also in a monospaced font.
MIN_RULING_HALF_LENGTH = 0.55  # An undetected character does not extend past its line.


def split_at_rulings(text: TextLines, frame: PageFrame, rulings: Rulings) -> TextLines:
    """Split lines where a vertical ruling passes between two words."""
    if not len(rulings.vertical.position):
        return text
    order, left, right, middle = _find_word_gaps(text, frame)
    lines = text.line_indices[order]
    is_border = np.diff(lines) == 0
    for offset in -MIN_RULING_HALF_LENGTH, MIN_RULING_HALF_LENGTH:
        levels = middle + offset * text.line_heights[lines[1:]]
        is_border &= rulings.vertical.has_crossing(left - 1, right + 1, levels)
    return _split_at_gaps(text, order, is_border)


def split_at_borders(
    text: TextLines, frame: PageFrame, borders: dict[int, list[tuple[float, float]]]
) -> TextLines:
    """Split lines at their wide gaps over `borders`, which maps line indices to x ranges."""
    if not borders:
        return text
    order, left, right, _ = _find_word_gaps(text, frame)
    lines = text.line_indices[order]
    heights = text.line_heights[lines[1:]]
    is_border = (np.diff(lines) == 0) & (right - left > MIN_CELL_GAP * heights)
    for index in np.flatnonzero(is_border).tolist():
        low, high = left[index] - heights[index] / 2, right[index] + heights[index] / 2
        is_border[index] = any(
            low < start and end < high for start, end in borders.get(lines[index], ())
        )
    return _split_at_gaps(text, order, is_border)


def find_aligned_gaps(
    text: TextLines, frame: PageFrame, blocks: list[TextBlock]
) -> dict[int, list[tuple[float, float]]]:
    """Return the narrow gutters inside table columns, as `borders` for `split_at_borders`."""
    column_ids: dict[tuple[int | None, int | None], int] = {}
    line_columns = np.full(len(text.lines), -1)
    for block in blocks:
        if block.table is not None:
            key = block.table, block.column
            line_columns[block.lines] = column_ids.setdefault(key, len(column_ids))
    if not column_ids:
        return {}
    order, gap_left, gap_right, _ = _find_word_gaps(text, frame)
    lines = text.line_indices[order]
    is_wide = (np.diff(lines) == 0) & (line_columns[lines[1:]] >= 0)
    is_wide &= gap_right - gap_left > MIN_ALIGNED_GAP * text.line_heights[lines[1:]]
    gap_lines = lines[1:][is_wide]
    if len(gap_lines) < 2:
        return {}
    left, right, _ = frame.compute_extents(text.word_quads)
    word_columns, gap_columns = line_columns[text.line_indices], line_columns[gap_lines]
    gap_counts = np.bincount(gap_columns, minlength=len(column_ids))
    borders: dict[int, list[tuple[float, float]]] = {}
    for words in group_indices(word_columns):
        column = word_columns[words[0]]
        if column >= 0 and gap_counts[column] > 1:
            _, starts, ends = merge_intervals(left[words], right[words])
            column_lines = gap_lines[gap_columns == column]
            is_gutter = ends - starts > MIN_CELL_GAP * text.line_heights[column_lines].min()
            gutters = list(zip(starts[is_gutter].tolist(), ends[is_gutter].tolist()))
            borders |= {line: gutters for line in text.line_indices[words].tolist() if gutters}
    return borders


def _find_word_gaps(text: TextLines, frame: PageFrame) -> tuple[Array, Array, Array, Array]:
    """Return the order of the words by line and x, and the left, right and middle of each gap."""
    left, right, middle = frame.compute_extents(text.word_quads)
    order = np.lexsort((left, text.line_indices))
    before, after = order[:-1], order[1:]
    return order, right[before], left[after], (middle[before] + middle[after]) / 2


def _split_at_gaps(text: TextLines, order: Array, is_border: Array) -> TextLines:
    parts = np.zeros(len(order), int)
    parts[order[1:]] = is_border.cumsum()
    return text.split_lines(parts)
