"""Derive word labels from line labels by aligning each transcript with the gaps in the ink.

The output polygons fit the ink tightly. Training expands them by INK_MARGIN.
"""

from typing import Any

import cv2
import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

from holotext_mm.io.annotations import build_instance_entry
from holotext_mm.labeling.derived_datasets import Instance, flatten_polygon
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    compute_unit_vectors,
    interpolate_point_pairs,
    join_sides,
    measure_polygon,
)
from holotext_mm.method.geometry.rasterization import sample_bilinear
from holotext_mm.method.geometry.repair import repair_shapes
from holotext_mm.method.labels import INK_MARGIN

RECTIFIED_HEIGHT = 32  # Of a rectified line, in pixels.
# The text height as a fraction of a traced outline's, which extends halfway to the next line.
OUTLINE_HEIGHT_RATIO = 0.85
OUTLINE_SAMPLE_COUNT = 40
MIN_CURVED_ASPECT_RATIO = 8  # A shorter outline is always fitted with a straight line.
MIN_SPACE_TO_GAP_RATIO = 0.7  # The narrowest space, relative to the widest gap within a word.
MIN_SPACE_WIDTH = 0.1  # In text heights.
MIN_INK_CONTRAST = 50  # Of unlabeled ink, in gray levels.
FIRST_CJK_CHAR = "\u2e80"


def align_transcripts(instances: list[Instance], gray_image: Array | None) -> dict[str, Any]:
    """Split the labeled lines of one image into words.

    Args:
        instances: The line labels, with their transcripts in `text`.
        gray_image: (H, W) uint8, a page with dark text on a light background. For a photo pass
            None: then only a Chinese line without spaces becomes a word.

    Returns:
        The record fields `instances` (now words), `lines` and `exact`. A line that cannot be split
        becomes one ignored word, and so does unlabeled ink.
    """
    words, lines, outlines = [], [], []
    gray_levels = np.asarray(gray_image, np.float32)
    for instance in instances:
        outline = np.reshape(instance["polygon"], (-1, 2))
        text = instance.get("text", "").strip()
        polygon = _convert_outline(outline, len(text), is_page=gray_image is not None)
        if polygon is None:
            continue
        outlines.append(outline)
        if instance["ignore"]:
            words.append(_build_word_instance(polygon, None))
            continue
        lines.append(_remove_margin(polygon))
        if gray_image is None:
            word_quads = lines[-1:] if _is_unspaced_chinese(text) else None
        else:
            word_quads = split_line_into_words(gray_levels, polygon, text.split()) if text else None
        if word_quads is None:
            words.append(_build_word_instance(polygon, None))
            continue
        for quad, word in zip(word_quads, text.split()):
            words.append(_build_word_instance(quad, word if any(map(str.isalnum, word)) else None))
    if gray_image is not None and lines:
        text_height = float(np.median([measure_polygon(line)[1] for line in lines]))
        ink_boxes = find_unlabeled_ink(gray_image, outlines, text_height)
        words += [_build_word_instance(box, None) for box in ink_boxes]
    return dict(instances=words, lines=[flatten_polygon(line) for line in lines], exact=True)


def _convert_outline(outline: Array, char_count: int, is_page: bool) -> Array | None:
    """Return a labeled outline as a text polygon, or None if it is degenerate."""
    if not is_page:
        return normalize_point_order(outline, char_count)
    if len(outline) > 4:
        return smooth_line_outline(outline)
    # On a page, even a label that is taller than it is wide holds horizontal text.
    return normalize_point_order(outline, char_count, np.array([1, 0]))


def _is_unspaced_chinese(text: str) -> bool:
    return sum(char >= FIRST_CJK_CHAR for char in text) > len(text) / 2 and " " not in text


def smooth_line_outline(outline: Array) -> Array:
    """Fit a text polygon of constant height to the (N, 2) outline of a roughly horizontal line."""
    shape = repair_shapes(shapely.polygons(outline))
    left, top, right, bottom = shape.bounds
    sample_xs = np.linspace(left, right, OUTLINE_SAMPLE_COUNT + 2)[1:-1]
    verticals = shapely.linestrings([[(x, top), (x, bottom)] for x in sample_xs])
    _, tops, _, bottoms = shapely.bounds(shapely.intersection(shape, verticals)).T
    is_valid = np.isfinite(tops)
    sample_xs, tops, bottoms = sample_xs[is_valid], tops[is_valid], bottoms[is_valid]
    height = np.median(bottoms - tops)

    linear_fit, quadratic_fit = (
        np.polynomial.Polynomial.fit(sample_xs, (tops + bottoms) / 2, degree) for degree in (1, 2)
    )
    is_curved = (
        right - left > MIN_CURVED_ASPECT_RATIO * height
        and np.ptp(quadratic_fit(sample_xs) - linear_fit(sample_xs)) > height / 4
    )
    vertex_xs = np.linspace(left, right, 6 if is_curved else 2)
    vertex_ys = quadratic_fit(vertex_xs) if is_curved else linear_fit(vertex_xs)
    center_line = np.column_stack([vertex_xs, vertex_ys])
    normals = compute_unit_vectors(compute_directions(np.gradient(center_line, axis=0)) + np.pi / 2)
    offsets = normals * OUTLINE_HEIGHT_RATIO * height / 2
    return join_sides(center_line - offsets, center_line + offsets)


def _slice_polygon(polygon: Array, length_fractions: Array, height_fractions: Array) -> Array:
    """Return the section of a text polygon at `length_fractions`, between two height fractions."""
    top, bottom = interpolate_point_pairs(polygon, length_fractions)
    return join_sides(*(top + fraction * (bottom - top) for fraction in height_fractions))


def _remove_margin(polygon: Array) -> Array:
    """Shrink a text polygon that includes INK_MARGIN to its ink."""
    length, height = measure_polygon(polygon)
    height_inset = INK_MARGIN / (1 + 2 * INK_MARGIN)
    length_inset = height_inset * min(height / length, 1.5)
    length_fractions = np.linspace(length_inset, 1 - length_inset, len(polygon) // 2)
    return _slice_polygon(polygon, length_fractions, np.array([height_inset, 1 - height_inset]))


def _find_runs(mask: Array) -> Array:
    """Return the (run_count, 2) start and stop index of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _assign_spaces_to_gaps(ink_runs: Array, words: list[str]) -> Array | None:
    """Return for each space the index of the ink run before it, or None if that is ambiguous."""
    gap_starts, gap_ends = ink_runs[:-1, 1], ink_runs[1:, 0]
    gap_widths, gap_centers = gap_ends - gap_starts, (gap_starts + gap_ends) / 2
    if len(gap_widths) < len(words) - 1:
        return None
    # Where the spaces would be if all characters had the same width.
    char_offsets = np.cumsum([len(word) + 1 for word in words])
    ink_length = ink_runs[-1, 1] - ink_runs[0, 0]
    expected_xs = ink_runs[0, 0] + ink_length * (char_offsets[:-1] - 0.5) / (char_offsets[-1] - 1)
    position_std = 0.4 * RECTIFIED_HEIGHT + 0.04 * ink_length
    deviations = (expected_xs[:, None] - gap_centers) / position_std
    space_indices, gap_indices = linear_sum_assignment(deviations**2 / 4 - np.log(gap_widths))

    narrowest_space = gap_widths[gap_indices].min(initial=RECTIFIED_HEIGHT // 2)
    widest_other_gap = np.delete(gap_widths, gap_indices).max(initial=0)
    min_width = max(MIN_SPACE_TO_GAP_RATIO * widest_other_gap, MIN_SPACE_WIDTH * RECTIFIED_HEIGHT)
    is_ordered = (np.diff(gap_indices) > 0).all()
    is_near_expected = (np.abs(deviations[space_indices, gap_indices]) < 2).all()
    return gap_indices if narrowest_space >= min_width and is_ordered and is_near_expected else None


def split_line_into_words(
    gray_image: Array, polygon: Array, words: list[str]
) -> list[Array] | None:
    """Locate the words of a line of dark text.

    Args:
        gray_image: (H, W) gray levels.
        polygon: The (2N, 2) text polygon of the line.
        words: The transcript, split at whitespace.

    Returns:
        A (4, 2) quad around the ink of each word, or None if the gaps do not match `words`.
    """
    length, height = measure_polygon(polygon)
    row_count, column_count = RECTIFIED_HEIGHT, max(round(RECTIFIED_HEIGHT * length / height), 2)
    top, bottom = interpolate_point_pairs(polygon, (np.arange(column_count) + 0.5) / column_count)
    points = top + (np.arange(row_count)[:, None, None] + 0.5) / row_count * (bottom - top)
    crop = sample_bilinear(gray_image, points.reshape(-1, 2)).reshape(row_count, -1)
    otsu_flags = cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU
    ink_mask = cv2.threshold(crop.astype(np.uint8), 0, 1, otsu_flags)[1] > 0
    # Ascenders and descenders of the adjacent lines do not reach the central rows.
    ink_runs = _find_runs(ink_mask[row_count // 4 : -row_count // 5].any(0))
    gap_indices = _assign_spaces_to_gaps(ink_runs, words) if len(ink_runs) else None
    if gap_indices is None:
        return None
    word_starts = ink_runs[np.append(0, gap_indices + 1), 0]
    word_stops = ink_runs[np.append(gap_indices, -1), 1]
    quads = []
    for start, stop in zip(word_starts, word_stops):
        row_profile = cv2.blur(ink_mask[:, start:stop].sum(1, np.float32), (1, 3)).ravel()
        row_runs = _find_runs(row_profile > 0.1)
        longest_run = row_runs[np.argmax(row_runs[:, 1] - row_runs[:, 0])]
        length_fractions = np.array([start, stop]) / column_count
        quads.append(_slice_polygon(polygon, length_fractions, longest_run / row_count))
    return quads


def find_unlabeled_ink(gray_image: Array, outlines: list[Array], text_height: float) -> list[Array]:
    """Return (4, 2) boxes around text-sized ink outside `outlines`: notes, stamps, signatures."""
    kernel_size = int(text_height) | 1
    contrast = cv2.morphologyEx(gray_image, cv2.MORPH_BLACKHAT, np.ones((kernel_size, kernel_size)))
    ink_mask = np.uint8(contrast > MIN_INK_CONTRAST)
    for outline in outlines:
        cv2.fillPoly(ink_mask, [np.int32(outline)], 0)
        cv2.polylines(ink_mask, [np.int32(outline)], True, 0, kernel_size // 3 + 1)
    closing_kernel = np.ones((kernel_size // 4 + 1, kernel_size))
    closed_mask = cv2.morphologyEx(ink_mask, cv2.MORPH_CLOSE, closing_kernel)
    lefts, tops, widths, heights, _ = cv2.connectedComponentsWithStats(closed_mask)[2][1:].T
    is_text_sized = (np.minimum(widths, heights) > 0.4 * text_height) & (heights < 6 * text_height)
    centers = np.column_stack([lefts + widths / 2, tops + heights / 2])
    boxes = build_rectangles(centers, np.zeros(len(centers)), widths + 2, heights + 2)
    return list(boxes[is_text_sized])


def _build_word_instance(polygon: Array, text: str | None) -> Instance:
    """Return the label file entry of a word, which is ignored if `text` is None."""
    points = polygon.astype(float).round(1)
    instance = build_instance_entry(points, text is None) | dict(polygon=points.ravel().tolist())
    return instance if text is None else instance | dict(text=text)
