"""Dashes that stand for "none" in table cells. The detector ignores an isolated short stroke."""

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.baselines import PageFrame
from holotext_mm.method.layout.blocks import TextBlock
from holotext_mm.method.layout.boxes import Boxes, compute_median
from holotext_mm.method.layout.ink import build_image_quads, extract_ink, has_contrast
from holotext_mm.method.structures import TextInstance

# Distances in text heights.
BAND_HALF_HEIGHT = 0.35
MIN_DASH_WIDTH, MAX_DASH_WIDTH = 0.18, 1.2
MAX_DASH_THICKNESS = 0.2
DASH_MARGIN = 0.15

MIN_DASH_ASPECT_RATIO = 1.8
MIN_COLUMN_CELLS = 2
DASH_SCORE = 0.5


def find_dashes(
    blocks: list[TextBlock], boxes: Boxes, image: Array, frame: PageFrame
) -> list[TextInstance]:
    """Return a word for each empty cell whose only ink is a dash. `boxes` has all lines."""
    bands = _find_empty_cell_bands(blocks, boxes)
    if not len(bands):
        return []
    rectangles = []
    for left, top, right, bottom in bands[has_contrast(image, frame, bands)].tolist():
        ink = extract_ink(image, frame, (left, top, right, bottom))
        x, y, width, thickness = cv2.boundingRect(ink)
        height, middle = (bottom - top) / BAND_HALF_HEIGHT / 2, (top + bottom) / 2
        if (
            max(MIN_DASH_WIDTH * height, MIN_DASH_ASPECT_RATIO * thickness) < width
            and width < min(MAX_DASH_WIDTH * height, ink.shape[1] - 1)
            and thickness <= MAX_DASH_THICKNESS * height
            and 0 < y < len(ink) - thickness
            and ink[:, x : x + width].any(0).all()
        ):
            start, end = left + x - DASH_MARGIN * height, left + x + width + DASH_MARGIN * height
            rectangles.append([start, middle - height / 2, end, middle + height / 2])
    quads = build_image_quads(np.reshape(rectangles, (-1, 4)), frame).clip(0, image.shape[1::-1])
    return [TextInstance(quad, DASH_SCORE, quad[None]) for quad in quads]


def _find_empty_cell_bands(blocks: list[TextBlock], boxes: Boxes) -> Array:
    """Return an (n, 4) rectangle for each empty cell, level with the shortest cell of its row."""
    tables: dict[int, list[TextBlock]] = {}
    for block in blocks:
        if block.table is not None:
            tables.setdefault(block.table, []).append(block)
    bands = []
    lefts, rights, middles = boxes.left.tolist(), boxes.right.tolist(), boxes.middle.tolist()
    for cells in tables.values():
        column_lines: dict[int | None, list[int]] = {}
        row_lines: dict[int | None, list[int]] = {}
        occupied = set()
        for cell in cells:
            row, column = cell.row or 0, cell.column or 0
            occupied |= {(row, column + offset) for offset in range(cell.column_span)}
            row_lines[row] = min(row_lines.get(row, cell.lines), cell.lines, key=len)
            if cell.column_span == 1:
                column_lines.setdefault(column, []).extend(cell.lines)
        height = compute_median(boxes.height[[cell.lines[0] for cell in cells]])
        for column_index, lines in column_lines.items():
            if len(lines) < MIN_COLUMN_CELLS:
                continue
            left, right = min(lefts[line] for line in lines), max(rights[line] for line in lines)
            for row_index, (line, *_) in row_lines.items():
                if (row_index, column_index) not in occupied:
                    top = middles[line] - BAND_HALF_HEIGHT * height
                    bands.append([left, top, right, top + 2 * BAND_HALF_HEIGHT * height])
    return np.reshape(bands, (-1, 4))
