"""Assembly of a table's cells from its rows and columns."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.blocks import TextBlock
from holotext_mm.method.layout.boxes import Boxes, compute_median, group_indices
from holotext_mm.method.layout.paragraphs import build_paragraphs
from holotext_mm.method.layout.rulings import Rulings
from holotext_mm.method.layout.table_columns import find_column_separators
from holotext_mm.method.layout.table_detection import MAX_MARKER_WIDTH
from holotext_mm.method.layout.table_rows import assign_table_rows

# Distances in text heights.
SPAN_TOLERANCE = 0.6  # A line spans two columns if it extends this far past their separator.
MAX_MARKER_GAP = 2.5


def build_table(
    boxes: Boxes, visual_rows: Array, rulings: Rulings, table_index: int
) -> tuple[list[TextBlock], dict[int, list[float]]]:
    """Build the cells of a table, or the blocks of what turns out to be a list or a paragraph.

    Args:
        boxes: The lines, sorted by visual row and then by x.
        visual_rows: The visual row of each, from 0.
        rulings: The page's ruling lines.
        table_index: The index of the table in the page.

    Returns:
        The blocks in reading order, and the x of the separators that each line crosses.
    """
    separators, has_column_rulings = find_column_separators(boxes, visual_rows, rulings)
    tolerances = np.minimum(SPAN_TOLERANCE * boxes.height, boxes.width / 2)
    first_columns = separators.searchsorted(boxes.left + tolerances)
    last_columns = np.maximum(separators.searchsorted(boxes.right - tolerances), first_columns)
    if np.ptp(first_columns) == 0:
        return build_paragraphs(boxes, visual_rows), {}
    if len(separators) == 1 and _is_list(boxes, first_columns == 0, separators[0], rulings):
        return _build_list(boxes, visual_rows, first_columns == 0), {}

    rows, is_ruled = assign_table_rows(
        boxes, visual_rows, first_columns, rulings, has_column_rulings
    )
    cells: dict[tuple[int, int], TextBlock] = {}
    cell_borders = {}
    for line, row, column, last_column in zip(
        boxes.line.tolist(), rows.tolist(), first_columns.tolist(), last_columns.tolist()
    ):
        if (row, column) not in cells:
            cells[row, column] = TextBlock([], "cell", table=table_index, row=row, column=column)
        cell = cells[row, column]
        cell.lines.append(line)
        if last_column > column:
            cell.column_span = max(cell.column_span, last_column - column + 1)
            cell_borders[line] = separators[column:last_column].tolist()
    for (row, column), cell in cells.items():  # A span ends at the next non-empty cell.
        occupied = (span for span in range(1, cell.column_span) if (row, column + span) in cells)
        cell.column_span = next(occupied, cell.column_span)
    if is_ruled:
        _extend_row_spans(cells, boxes, rows, separators, rulings)
    return sorted(cells.values(), key=lambda cell: (cell.row, cell.column)), cell_borders


def _extend_row_spans(
    cells: dict[tuple[int, int], TextBlock],
    boxes: Boxes,
    rows: Array,
    separators: Array,
    rulings: Rulings,
) -> None:
    """Extend cells, in place, over the empty positions that no ruling separates from them."""
    middles = np.bincount(rows, boxes.middle) / np.bincount(rows)
    edges = np.array([boxes.left.min(), *separators, boxes.right.max()])
    boundaries, columns = np.indices((len(middles) - 1, len(edges) - 1)).reshape(2, -1)
    levels = (edges[columns] + edges[columns + 1]) / 2
    is_open = ~rulings.horizontal.has_crossing(middles[boundaries], middles[boundaries + 1], levels)
    open_boundaries = set(zip(boundaries[is_open].tolist(), columns[is_open].tolist()))
    occupied = {
        (row, column + offset)
        for (row, column), cell in cells.items()
        for offset in range(cell.column_span)
    }
    for (row, column), cell in cells.items() if open_boundaries else ():
        top = bottom = row
        while cell.column_span == 1:
            if (top - 1, column) in open_boundaries and (top - 1, column) not in occupied:
                top -= 1
            elif (bottom, column) in open_boundaries and (bottom + 1, column) not in occupied:
                bottom += 1
            else:
                break
            occupied |= {(top, column), (bottom, column)}
        cell.row, cell.row_span = top, bottom - top + 1


def _is_list(boxes: Boxes, is_marker: Array, separator: float, rulings: Rulings) -> bool:
    """Return whether two unruled columns are bullets or numbers, close to their items."""
    height = compute_median(boxes.height)
    gap = boxes.left[~is_marker].min() - boxes.right[is_marker].max()
    top, bottom = boxes.middle[0], boxes.middle[-1]
    row_rulings = rulings.horizontal.clip_to_window(top, bottom, separator - 1, separator + 1)
    return bool(
        boxes.width[is_marker].max() < MAX_MARKER_WIDTH * height
        and gap < MAX_MARKER_GAP * height
        and compute_median(boxes.width[~is_marker]) > 2 * MAX_MARKER_WIDTH * height
        and not len(row_rulings.position)
    )


def _build_list(boxes: Boxes, visual_rows: Array, is_marker: Array) -> list[TextBlock]:
    """Return a block for each marker, and one for the lines up to the next marker."""
    blocks = []
    for members in group_indices(2 * is_marker.cumsum() - is_marker):
        role = "list_marker" if is_marker[members[0]] else "paragraph"
        blocks += build_paragraphs(boxes.select_subset(members), visual_rows[members], role)
    return blocks
