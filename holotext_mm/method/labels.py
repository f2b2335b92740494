"""Training labels, with estimates of what datasets lack: character boxes and text lines."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from holotext_mm.method.geometry.fitting import compute_principal_axes, fit_enclosing_rectangles
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    Array,
    compute_center_line,
    compute_cross_products,
    compute_directions,
    compute_norms,
    compute_unit_vectors,
    cut_equal_cells,
    join_sides,
    measure_polygon,
    split_sides,
)
from holotext_mm.method.grouping.graph import label_components

INK_MARGIN = 0.1  # The models' boxes are the ink plus this fraction of its height on every side.
MIN_CHAR_WIDTH, MAX_CHAR_WIDTH = 0.3, 2  # Relative to the mean character width of the word.

# Conditions for one word to follow another in a line.
MAX_WORD_OVERLAP = 0.6  # In heights of the smaller word.
MAX_WORD_GAP = 1.1  # In heights of the taller word.
MAX_AXIS_OFFSET = 0.45  # The distance from the other word's axis, in heights of the taller word.
MAX_HEIGHT_RATIO = 1.7
MIN_DIRECTION_COSINE = 0.8
MAX_STRAIGHT_LINE_HEIGHT = (
    1.3  # In heights of the tallest word. A taller line is treated as curved.
)


@dataclass
class Label:
    """One labeled word or line.

    Attributes:
        polygon: A (2k, 2) text polygon, in pixels.
        chars: (n, 4, 2) character quads, in reading order.
        char_source: The origin of `chars`: "boxes" if annotated, "transcript" for one equal cell
            per character of the transcript, or "height" for square cells.
        is_directed: Whether `polygon` is known to start at the text's top-left corner.
    """

    polygon: Array
    chars: Array
    char_source: str = "boxes"
    is_directed: bool = False


def estimate_char_cells(polygon: Array, char_count: int) -> Array:
    """Cut a text polygon into `char_count` equal quads, or into squares if `char_count` is 0."""
    length, height = measure_polygon(polygon)
    return cut_equal_cells(polygon, char_count or max(1, round(length / max(height, 1))))


def are_cuts_plausible(cuts: Array, char_count: int) -> bool:
    """Return whether `cuts`, as fractions of a word, give `char_count` plausible widths."""
    widths = np.diff(cuts) * char_count
    return (
        len(widths) == char_count
        and widths.min() > MIN_CHAR_WIDTH
        and widths.max() < MAX_CHAR_WIDTH
    )


def read_label(instance: dict[str, Any], is_exact: bool = False) -> Label | None:
    """Convert an instance of an MMOCR annotation file to a `Label`.

    Args:
        instance: A dict with `polygon`, and optionally `text` and `char_polygons`.
        is_exact: Whether `polygon` is already in text polygon order. Otherwise it is reordered, and
            its direction counts as known only within 45 degrees of horizontal.

    Returns:
        The label, or None if the polygon has no area.
    """
    chars, text = instance.get("char_polygons"), instance.get("text") or ""
    chars = EMPTY_QUADS if chars is None or not len(chars) else convert_to_quads(chars)
    if is_exact:
        polygon: Array | None = np.asarray(instance["polygon"], np.float32).reshape(-1, 2)
    else:
        axis = chars[-1].mean(0) - chars[0].mean(0) if len(chars) > 1 else None
        polygon = normalize_point_order(instance["polygon"], len(chars) or len(text), axis)
    if polygon is None:
        return None
    top_dx, top_dy = polygon[len(polygon) // 2 - 1] - polygon[0]
    is_directed = is_exact or bool(top_dx > abs(top_dy))
    if len(chars):
        return Label(polygon, chars, is_directed=is_directed)
    cells = estimate_char_cells(polygon, len(text))
    if " " in text.strip():  # A space occupies a cell, but is not a character target.
        cells = cells[[character != " " for character in text]]
    return Label(polygon, cells, "transcript" if text else "height", is_directed)


def convert_to_quads(polygons: Any) -> Array:
    """Convert flat polygons to (n, 4, 2) quads, using the minimum-area rectangle of a non-quad."""
    if not isinstance(polygons, np.ndarray):
        polygons = [
            polygon
            if len(polygon) == 8
            else cv2.boxPoints(cv2.minAreaRect(np.float32(polygon).reshape(-1, 2))).ravel()
            for polygon in polygons
        ]
    return np.asarray(polygons, np.float32).reshape(-1, 4, 2)


def join_words_into_lines(words: list[Array]) -> list[Array]:
    """Group the text polygons of adjacent, collinear words of similar height into line polygons."""
    if not words:
        return []
    heights = np.array([measure_polygon(word)[1] for word in words])
    is_successor, offsets = _find_successors(words, heights)
    line_indices = label_components(np.argwhere(is_successor), len(words))

    lines = []
    for line_index in range(line_indices.max() + 1):
        members = np.flatnonzero(line_indices == line_index)
        # Start at the word with the fewest predecessors, then repeatedly append the nearest one.
        predecessor_counts = is_successor[np.ix_(members, members)].sum(0)
        order = [members[predecessor_counts.argmin()]]
        while remaining := [index for index in members if index not in order]:
            order.append(remaining[compute_norms(offsets[order[-1], remaining]).argmin()])
        lines.append(_build_line_polygon([words[index] for index in order], heights[members].max()))
    return lines


def _find_successors(words: list[Array], heights: Array) -> tuple[Array, Array]:
    """Compare every pair of words.

    Returns:
        An (n, n) mask of whether word j follows word i, and the (n, n, 2) vectors from the end of
        word i to the start of word j.
    """
    center_lines = [compute_center_line(word) for word in words]
    starts = np.array([line[0] for line in center_lines])
    ends = np.array([line[-1] for line in center_lines])
    start_theta = compute_directions(np.array([line[1] - line[0] for line in center_lines]))
    end_theta = compute_directions(np.array([line[-1] - line[-2] for line in center_lines]))
    start_tangents = compute_unit_vectors(start_theta)[None]
    end_tangents = compute_unit_vectors(end_theta)[:, None]

    offsets = starts[None] - ends[:, None]
    gaps = (offsets * end_tangents).sum(-1)
    axis_offsets = np.minimum(
        np.abs(compute_cross_products(end_tangents, offsets)),
        np.abs(compute_cross_products(start_tangents, offsets)),
    )
    max_heights = np.maximum.outer(heights, heights)
    min_heights = np.minimum.outer(heights, heights)
    is_successor = (
        (gaps > -MAX_WORD_OVERLAP * min_heights)
        & (gaps < MAX_WORD_GAP * max_heights)
        & (max_heights < MAX_HEIGHT_RATIO * min_heights)
        & (axis_offsets < MAX_AXIS_OFFSET * max_heights)
        & ((end_tangents * start_tangents).sum(-1) > MIN_DIRECTION_COSINE)
    )
    np.fill_diagonal(is_successor, False)
    return is_successor, offsets


def _build_line_polygon(words: list[Array], max_word_height: float) -> Array:
    """Return the bounding rectangle of ordered words, or their joined sides if the line curves."""
    if len(words) == 1:
        return words[0]
    center_points = np.concatenate([compute_center_line(word) for word in words])
    theta, _ = compute_principal_axes(center_points, np.zeros(len(center_points), int))
    vertices = np.concatenate(words)
    rectangle = fit_enclosing_rectangles(vertices, np.zeros(len(vertices), int), theta)[0]
    if measure_polygon(rectangle)[1] < MAX_STRAIGHT_LINE_HEIGHT * max_word_height:
        return rectangle
    tops, bottoms = zip(*map(split_sides, words))
    return join_sides(np.concatenate(tops), np.concatenate(bottoms))
