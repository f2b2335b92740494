"""The column separators of a table, from its vertical rulings and the gaps that its rows share."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import (
    Boxes,
    compute_median,
    count_covering_intervals,
    group_indices,
    merge_intervals,
)
from holotext_mm.method.layout.rulings import Rulings

MIN_RULING_COVERAGE = 0.5  # Of the table's height.
MAX_CROSSING_FRACTION = 0.3  # Of the visual rows.
MAX_CROSSED_SEPARATORS = 64  # It bounds the time on scattered text.
MIN_RULED_FRACTION = 0.6  # If this many separators are ruled, gaps without a ruling are spaces.


def find_column_separators(boxes: Boxes, rows: Array, rulings: Rulings) -> tuple[Array, bool]:
    """Return the sorted x of the separators, and whether they are all rulings.

    A line that crosses a separator spans several columns.

    Args:
        boxes: The table's lines, sorted by visual row and then by x.
        rows: The visual row of each.
        rulings: The page's ruling lines.
    """
    ruled = _find_ruled_separators(boxes, rulings)
    # The borders of comb boxes are crossed by the lines in them.
    margins = np.minimum(boxes.height, boxes.width) / 2
    crossing_counts = count_covering_intervals(boxes.left + margins, boxes.right - margins, ruled)
    ruled = ruled[crossing_counts < MAX_CROSSING_FRACTION * (rows[-1] + 1)]
    _, gutter_starts, gutter_ends = merge_intervals(boxes.left, boxes.right)
    is_unruled = ruled.searchsorted(gutter_starts) == ruled.searchsorted(gutter_ends)
    separators = np.sort([*ruled, *((gutter_starts + gutter_ends) / 2)[is_unruled]])
    separators = _add_crossed_separators(boxes, rows, separators)
    if len(ruled) and len(ruled) >= MIN_RULED_FRACTION * len(separators):
        return ruled, True
    return _merge_offset_headers(boxes, rows, separators, ruled), False


def _add_crossed_separators(boxes: Boxes, rows: Array, separators: Array) -> Array:
    """Greedily add the separators that divide most neighbors in a row and cross fewest lines."""
    is_pair = (np.diff(rows) == 0) & (boxes.left[1:] > boxes.right[:-1])
    gap_starts, gap_ends = boxes.right[:-1][is_pair], boxes.left[1:][is_pair]
    for _ in range(MAX_CROSSED_SEPARATORS):
        is_open = separators.searchsorted(gap_starts) == separators.searchsorted(gap_ends)
        gap_starts, gap_ends = gap_starts[is_open], gap_ends[is_open]
        if len(gap_starts) < 2:
            break
        edges = np.sort(np.append(boxes.left, boxes.right))
        positions = ((edges[1:] + edges[:-1]) / 2)[np.diff(edges) > 1e-6]
        crossing_counts = count_covering_intervals(boxes.left, boxes.right, positions)
        pair_counts = count_covering_intervals(gap_starts, gap_ends, positions)
        is_valid = pair_counts > np.maximum(crossing_counts / 2, 1)
        if not is_valid.any():
            break
        scores = is_valid * pair_counts / (crossing_counts + 0.01)
        separators = np.sort([*separators, positions[scores.argmax()]])
    return separators


def _find_ruled_separators(boxes: Boxes, rulings: Rulings) -> Array:
    height = compute_median(boxes.height)
    top, bottom = boxes.middle.min() - height / 2, boxes.middle.max() + height / 2
    x, starts, ends = rulings.vertical.clip_to_window(
        boxes.right.min(), boxes.left.max(), top, bottom
    )
    if not len(x):
        return x
    clusters = merge_intervals(x - height / 3, x + height / 3)[0]
    lengths = np.bincount(clusters, ends - starts)
    positions = np.bincount(clusters, x * (ends - starts)) / lengths
    positions = positions[lengths > MIN_RULING_COVERAGE * (bottom - top)]
    # Rulings with no text between them, such as the borders of adjacent input fields, are one.
    centers = np.sort(boxes.left + boxes.right) / 2
    return positions[np.unique(centers.searchsorted(positions), return_index=True)[1]]


def _merge_offset_headers(boxes: Boxes, rows: Array, separators: Array, ruled: Array) -> Array:
    """Remove the separators between a header and its column, if they are aligned differently."""
    columns = separators.searchsorted((boxes.left + boxes.right) / 2)
    column_rows = {
        columns[members[0]]: set(rows[members].tolist()) for members in group_indices(columns)
    }
    is_kept = np.ones(len(separators), bool)
    for index, x in enumerate(separators.tolist()):
        first, second = column_rows.get(index, set()), column_rows.get(index + 1, set())
        is_header = min(len(first), len(second)) <= 1 and max(len(first), len(second)) > 2
        if (is_header or not (first and second)) and not first & second and x not in ruled:
            is_kept[index] = False
            column_rows[index + 1] = first | second
    return separators[is_kept]
