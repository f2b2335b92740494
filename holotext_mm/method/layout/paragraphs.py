"""Grouping of the lines of one column into paragraphs."""

from itertools import pairwise

import numpy as np

from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.blocks import TextBlock
from holotext_mm.method.layout.boxes import Boxes, compute_median

# Distances in text heights.
MAX_PITCH = 2.2  # Between the centers of consecutive lines, unless the column is double-spaced.
MAX_DOUBLE_SPACED_PITCH = 3.0
MIN_DOUBLE_SPACED_WIDTH = 15
MAX_HEIGHT_DIFFERENCE = 0.36
MIN_INDENT = 0.7

MIN_SPACING_RATIO = 1.35  # A pitch this many times that of the adjacent lines ends a paragraph.


def build_paragraphs(boxes: Boxes, rows: Array, role: str = "paragraph") -> list[TextBlock]:
    """Start a paragraph at each wider gap, change of text height, or indent after a short line.

    Args:
        boxes: The lines, sorted by visual row and then by x.
        rows: The visual row of each. The pieces of one row count as one line.
        role: The role of the returned blocks.
    """
    lines = boxes.line.tolist()
    if rows[0] == rows[-1]:
        return [TextBlock(lines, role)]
    starts = find_group_starts(rows)
    left, right = boxes.left[starts], np.maximum.reduceat(boxes.right, starts)
    middle, height = boxes.middle[starts], np.maximum.reduceat(boxes.height, starts)

    pitch, size = np.diff(middle), np.maximum(height[:-1], height[1:])
    next_word_widths = boxes.first_word_width[starts[1:]] + size
    is_full = right[:-1] + next_word_widths > right.max()
    is_double_spaced = is_full & (len(pitch) > 2 and compute_median(pitch / size) > 0.9 * MAX_PITCH)
    is_double_spaced &= (right - left)[:-1] > MIN_DOUBLE_SPACED_WIDTH * size
    continues = pitch < np.where(is_double_spaced, MAX_DOUBLE_SPACED_PITCH, MAX_PITCH) * size
    continues &= abs(np.diff(height)) < MAX_HEIGHT_DIFFERENCE * size
    continues &= (left[1:] < right[:-1]) & (left[:-1] < right[1:])

    pitches = np.concatenate([[np.inf], np.where(continues, pitch, np.inf), [np.inf]])
    adjacent_pitch = np.minimum(pitches[:-2], pitches[2:])
    if continues.any():  # An isolated pair of lines is compared with the whole column.
        typical_pitch = size * compute_median((pitch / size)[continues])
        adjacent_pitch = np.where(np.isinf(adjacent_pitch), typical_pitch, adjacent_pitch)
    continues &= pitch <= MIN_SPACING_RATIO * adjacent_pitch

    indents, is_after_short_line = np.diff(left), np.diff(right) > size
    # Text that flows around an image keeps its indent, and follows a full line.
    is_kept = np.append(abs(indents[1:]) < MIN_INDENT * size[1:], False)
    is_after_full_line = np.diff(right) < next_word_widths
    is_indented = (indents > MIN_INDENT * size) & ~(is_kept & is_after_full_line)
    continues &= ~(is_indented & is_after_short_line)
    bounds = [0, *starts[1:][~continues].tolist(), len(lines)]
    return [TextBlock(lines[start:stop], role) for start, stop in pairwise(bounds)]
