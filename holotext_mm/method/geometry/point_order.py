"""Conversion of annotated polygons, which may have any point order, to text polygon order."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from holotext_mm.method.geometry.polygons import (
    Array,
    compute_arc_lengths,
    compute_center_line,
    compute_norms,
    compute_signed_area,
    interpolate_polyline,
    join_sides,
    reverse_polygon,
)
from holotext_mm.method.geometry.repair import repair_outline

MIN_AREA = 0.5  # Square pixels.
MIN_ASPECT_RATIO = 1.4  # In a quad that is closer to a square, the long side gives no direction.
# Weights in the cost of a pair of end edges. Both terms are fractions of the perimeter.
END_LENGTH_WEIGHT = 4
SIDE_IMBALANCE_WEIGHT = 2


def normalize_point_order(
    polygon: ArrayLike, char_count: int = 0, axis: Array | None = None
) -> Array | None:
    """Convert an annotated polygon to a text polygon.

    Args:
        polygon: (n, 2) or flat coordinates, with any start point and either winding.
        char_count: The number of characters, or 0 if unknown. A single character is assumed to be
            upright.
        axis: The (2,) vector from the first character to the last. Without it, the text is assumed
            to run along the long side, from left to right or else downwards.

    Returns:
        A (2k, 2) text polygon, or None if `polygon` has no area or a non-finite coordinate.
    """
    points = np.asarray(polygon, dtype=np.float32).reshape(-1, 2)
    if len(points) < 3 or not np.isfinite(points).all():
        return None
    if len(points) != 4 or not cv2.isContourConvex(points):
        points = repair_outline(points)
    area = compute_signed_area(points)
    if abs(area) < MIN_AREA:
        return None
    points = points if area > 0 else points[::-1]
    ordered = _orient_quad(points, char_count, axis) if len(points) == 4 else _orient_curve(points)
    center_line = compute_center_line(ordered)
    chord = center_line[-1] - center_line[0]
    alignment = chord @ axis if axis is not None else chord[0] + 1e-3 * chord[1]
    return ordered if alignment >= 0 else reverse_polygon(ordered)


def _orient_quad(quad: Array, char_count: int, axis: Array | None) -> Array:
    """Shift the start point of a clockwise quad so that its first edge runs along the text."""
    p0, p1, p2, p3 = (complex(x, y) for x, y in quad.tolist())
    first_axis, second_axis = p1 + p2 - p0 - p3, p2 + p3 - p0 - p1
    first_length, second_length = abs(first_axis), abs(second_axis)
    if (
        axis is None
        and char_count != 1
        and abs(math.log(first_length / second_length)) > math.log(MIN_ASPECT_RATIO)
    ):
        use_second_axis = second_length > first_length
    else:  # Use the quad axis that is closest to `axis`, or else to the horizontal.
        rotation = complex(*axis).conjugate() if axis is not None else 1
        first_cosine = abs((first_axis * rotation).real) / first_length
        second_cosine = abs((second_axis * rotation).real) / second_length
        use_second_axis = second_cosine > first_cosine
    return quad[[1, 2, 3, 0]] if use_second_axis else quad


def _find_end_edges(points: Array) -> tuple[int, int]:
    """Return the indices of the two edges that end a curved outline.

    An end edge is short, and its two neighbors point in opposite directions. The two end edges
    split the outline into sides of similar length.
    """
    edge_count = len(points)
    edges = np.roll(points, -1, axis=0) - points
    lengths = compute_norms(edges)
    unit_edges = edges / lengths[:, None]
    perimeter, cumulative_lengths = lengths.sum(), lengths.cumsum()
    neighbor_cosines = (np.roll(unit_edges, 1, axis=0) * np.roll(unit_edges, -1, axis=0)).sum(1)
    edge_costs = neighbor_cosines + END_LENGTH_WEIGHT * lengths / perimeter

    first, second = np.triu_indices(edge_count, 2)
    is_nonadjacent = second - first < edge_count - 1
    first, second = first[is_nonadjacent], second[is_nonadjacent]
    side_lengths = cumulative_lengths[second - 1] - cumulative_lengths[first]
    imbalance = np.abs(perimeter - lengths[first] - lengths[second] - 2 * side_lengths) / perimeter
    best = np.argmin(edge_costs[first] + edge_costs[second] + SIDE_IMBALANCE_WEIGHT * imbalance)
    return first[best], second[best]


def _orient_curve(points: Array) -> Array:
    """Split a clockwise outline at its end edges into two sides with equal point counts."""
    first_edge, second_edge = _find_end_edges(points)
    points, top_count = np.roll(points, -first_edge - 1, axis=0), second_edge - first_edge
    top, bottom = points[:top_count], points[: top_count - 1 : -1]
    if len(top) != len(bottom):
        fractions = np.linspace(0, 1, 2 * max(len(top), len(bottom)) - 1)
        top, bottom = _resample_side(top, fractions), _resample_side(bottom, fractions)
    return join_sides(top, bottom).astype(np.float32)


def _resample_side(side: Array, fractions: Array) -> Array:
    arc_lengths = compute_arc_lengths(side)
    return interpolate_polyline(side, arc_lengths, fractions * arc_lengths[-1])
