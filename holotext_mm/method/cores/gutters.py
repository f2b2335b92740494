"""Splitting of lines at narrow gutters between columns.

Within one line, a narrow gutter looks like a wide space. Only the neighboring rows distinguish it.
"""

from dataclasses import replace

import numpy as np
import shapely

from holotext_mm.method.geometry.polygons import (
    Array,
    compute_unit_vectors,
    cut_polygon,
    get_end_quads,
)
from holotext_mm.method.layout.reading_order import find_line_indices
from holotext_mm.method.structures import Layout, TextInstance, compute_text_heights

# Distances in heights of the line.
MIN_COLUMN_WIDTH = 8.0  # The length of text that is required on each side of a gutter.
MIN_GUTTER_WIDTH = 0.3  # The width of the vertical strip that must contain no words.
SEARCH_DISTANCE = 6.0  # The length of that strip, above or below the line.

MIN_ALIGNED_ROWS = 4  # The number of rows that must start at the strip.
MIN_GAP_RATIO = 1.5  # Relative to the median word gap, as monospaced text also has aligned spaces.


def split_lines_at_gutters(layout: Layout, skew: float) -> Layout:
    """Split each line at the word gaps that continue through the rows above or below it.

    Args:
        layout: The words and lines. It is not modified.
        skew: The direction of the page's rows, in radians.
    """
    if len(layout.lines) < MIN_ALIGNED_ROWS or not layout.words:
        return layout
    rotation = compute_unit_vectors(np.array([skew, skew + np.pi / 2])).T
    line_boxes = _compute_deskewed_boxes(layout.lines, rotation)
    heights = compute_text_heights(layout.lines)
    line_left, line_top, line_right, line_bottom = line_boxes.T
    is_long = line_right - line_left > 2 * MIN_COLUMN_WIDTH * heights
    is_splittable = is_long & (line_bottom - line_top < 2 * heights)  # Long and horizontal.
    if not is_splittable.any():
        return layout

    word_boxes = _compute_deskewed_boxes(layout.words, rotation)
    word_lines = find_line_indices(layout.words, layout.lines)
    order = np.lexsort((word_boxes[:, 0], word_lines))
    word_boxes, word_lines = word_boxes[order], word_lines[order]
    has_next_word = (np.diff(word_lines) == 0) & (word_lines[1:] >= 0)
    left_words = np.flatnonzero(has_next_word & is_splittable[word_lines[1:]])
    if not len(left_words):
        return layout

    # One entry per gap between consecutive words: its line index, and its left and right x.
    gap_lines = word_lines[left_words]
    left, right = word_boxes[left_words, 2], word_boxes[left_words + 1, 0]
    gap_widths = (right - left) / heights[gap_lines]
    shorter_sides = np.minimum(left - line_left[gap_lines], line_right[gap_lines] - right)
    # `np.median` would import numpy.ma, which delays the first result.
    median_width = np.sort(gap_widths)[[(len(left) - 1) // 2, len(left) // 2]].mean()
    is_candidate = gap_widths > max(MIN_GUTTER_WIDTH, MIN_GAP_RATIO * median_width)
    is_candidate &= shorter_sides / heights[gap_lines] > MIN_COLUMN_WIDTH
    if not is_candidate.any():
        return layout
    gap_lines, left, right = gap_lines[is_candidate], left[is_candidate], right[is_candidate]
    center_y = line_boxes[gap_lines][:, [1, 3]].mean(1)
    is_gutter = _are_gutters(word_boxes, left, right, center_y, heights[gap_lines])

    segments_per_line = [[line] for line in layout.lines]
    for index in set(gap_lines[is_gutter].tolist()):
        line, start, end = layout.lines[index], line_left[index], line_right[index]
        gap_mask = is_gutter & (gap_lines == index)
        cuts = (np.sort([start, *left[gap_mask], *right[gap_mask], end]) - start) / (end - start)
        text_quads = cut_polygon(line.polygon, cuts)[::2]  # Every second quad is a gutter.
        segments_per_line[index] = [replace(line, polygon=quad) for quad in text_quads]
    return replace(layout, lines=[line for segments in segments_per_line for line in segments])


def _compute_deskewed_boxes(instances: list[TextInstance], rotation: Array) -> Array:
    """Return the (n, 4) left, top, right and bottom of each instance after a 2x2 `rotation`."""
    corners = get_end_quads([instance.polygon for instance in instances]) @ rotation
    return np.hstack([corners.min(1), corners.max(1)])


def _are_gutters(
    word_boxes: Array, left: Array, right: Array, center_y: Array, heights: Array
) -> Array:
    """Return whether each gap continues up or down the page, with other rows starting at it."""
    gap_count = len(left)
    tree, is_gutter = shapely.STRtree(shapely.box(*word_boxes.T)), np.zeros(gap_count, bool)
    strip_widths = MIN_GUTTER_WIDTH * heights
    strip_left = (left + right - strip_widths) / 2
    strip_right = strip_left + strip_widths
    for distance in -SEARCH_DISTANCE, SEARCH_DISTANCE:
        end_y = center_y + distance * heights
        gaps, words = tree.query(shapely.box(strip_left, center_y, right + strip_widths, end_y))
        blocking_counts = np.bincount(gaps, word_boxes[words, 0] < strip_right[gaps], gap_count)
        aligned_counts = np.bincount(gaps, minlength=gap_count)
        is_gutter |= (blocking_counts == 0) & (aligned_counts >= MIN_ALIGNED_ROWS)
    return is_gutter
