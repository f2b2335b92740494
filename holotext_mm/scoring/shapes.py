"""Polygons as arrays of shapely geometries ("shapes"), and their intersection areas."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from holotext_mm.method.geometry.repair import repair_to_area

MIN_INTERSECTION = 1e-7  # In square pixels. A smaller area is rounding error: the polygons touch.


class Overlaps(NamedTuple):
    """The N intersecting pairs, sorted by label and then by detection. Each array is (N,).

    Attributes:
        label: The label's index.
        detection: The detection's index.
        recall: The intersection area over the label's area.
        precision: The intersection area over the detection's area.
        iou: The intersection area over the area of the union.
    """

    label: np.ndarray
    detection: np.ndarray
    recall: np.ndarray
    precision: np.ndarray
    iou: np.ndarray


def build_shapes(polygons: Sequence[ArrayLike]) -> tuple[np.ndarray, int]:
    """Convert arbitrary polygons to valid shapes.

    Args:
        polygons: Each (P, 2) or flat, in pixels, in either winding order.

    Returns:
        The shapes, empty where a polygon has no area; and the number of self-intersecting
        polygons that were repaired.
    """
    shapes = np.full(len(polygons), shapely.Polygon())
    vertex_arrays = [np.asarray(polygon, float).reshape(-1, 2) for polygon in polygons]
    vertex_counts = np.array([len(array) for array in vertex_arrays], int)
    vertices = np.concatenate([*vertex_arrays, np.empty((0, 2))])
    polygon_index = np.arange(len(polygons)).repeat(vertex_counts)
    is_usable = vertex_counts >= 3
    is_usable[polygon_index[~np.isfinite(vertices).all(axis=1)]] = False
    if is_usable.any():
        ring_index = np.repeat(np.arange(is_usable.sum()), vertex_counts[is_usable])
        rings = shapely.linearrings(vertices[is_usable[polygon_index]], indices=ring_index)
        shapes[is_usable] = shapely.polygons(rings)
    invalid_indices = np.flatnonzero(~shapely.is_valid(shapes))
    for index in invalid_indices:
        shapes[index] = repair_to_area(shapes[index], vertex_counts[index])
    return shapes, int(np.count_nonzero(shapely.area(shapes[invalid_indices])))


def convert_bbox_to_polygon(bbox: ArrayLike) -> list[float]:
    """Return the flat polygon of a box given as left, top, right and bottom."""
    values = np.asarray(bbox, float).ravel()
    if values.size != 4:
        raise ValueError(f"'bbox' must be [left, top, right, bottom], got {bbox!s:.80}")
    return values[[0, 1, 2, 1, 2, 3, 0, 3]].tolist()


def find_candidate_pairs(
    labels: np.ndarray, detections: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the index pairs whose bounding boxes intersect, by label and then by detection."""
    label, detection = shapely.STRtree(detections).query(labels)
    order = np.lexsort((detection, label))
    return label[order], detection[order]


def compute_overlaps(labels: np.ndarray, detections: np.ndarray) -> Overlaps:
    """Find and measure the intersecting pairs of two arrays from `build_shapes`."""
    label, detection = find_candidate_pairs(labels, detections)
    is_label_quad, label_rings = _extract_quad_rings(labels)
    is_detection_quad, detection_rings = _extract_quad_rings(detections)
    are_quads = is_label_quad[label] & is_detection_quad[detection]
    area = np.empty(len(label))
    area[are_quads] = _compute_ring_intersections(
        label_rings.take(label[are_quads], 2), detection_rings.take(detection[are_quads], 2)
    )
    area[~are_quads] = shapely.area(
        shapely.intersection(labels[label[~are_quads]], detections[detection[~are_quads]])
    )
    intersects = area > MIN_INTERSECTION
    label, detection, area = label[intersects], detection[intersects], area[intersects]
    label_area, detection_area = shapely.area(labels)[label], shapely.area(detections)[detection]
    union_area = label_area + detection_area - area
    return Overlaps(label, detection, area / label_area, area / detection_area, area / union_area)


def _compute_ring_intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (N,) intersection areas of two (2, P, N) arrays of simple closed rings.

    A polygon, convex or not, is a signed sum of the regions under its edges. The product of two
    such sums reduces to half the signed sum, over all pairs of edges, of the area between the two
    edges on their common x interval. For quads, this is several times as fast as shapely.
    """
    # The arrays broadcast to (P - 1, P - 1, N): one entry per pair of edges.
    (first_x, first_y), (second_x, second_y) = first[:, :, None], second[:, None]
    edges = (
        (first_x[:-1], first_x[1:], first_y[:-1], first_y[1:]),
        (second_x[:, :-1], second_x[:, 1:], second_y[:, :-1], second_y[:, 1:]),
    )
    left = np.maximum(*(np.minimum(x0, x1) for x0, x1, _, _ in edges))
    right = np.minimum(*(np.maximum(x0, x1) for x0, x1, _, _ in edges))
    interval = np.stack([left, right])
    signed_width = (right - left).clip(0)
    y_at_ends = []
    for x0, x1, y0, y1 in edges:
        signed_width *= np.sign(x1 - x0)
        slope = (y1 - y0) / np.where(x1 == x0, 1, x1 - x0)
        y_at_ends.append(y0 + (interval - x0) * slope)
    left_gap, right_gap = y_at_ends[0] - y_at_ends[1]
    gap_sum = np.abs(left_gap) + np.abs(right_gap)
    # The area between two edges is a trapezoid or, where they cross, two triangles.
    mean_gap = gap_sum / 2 + np.minimum(left_gap * right_gap, 0) / np.maximum(gap_sum, 1e-300)
    return np.abs((signed_width * mean_gap).sum(axis=(0, 1))) / 2


def _extract_quad_rings(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the quads, and (2, 5, N) closed rings that are zero for other shapes."""
    is_quad = shapely.get_num_coordinates(shapes) == 5
    rings = np.zeros((2, 5, len(shapes)))
    rings[..., is_quad] = shapely.get_coordinates(shapes[is_quad]).reshape(-1, 5, 2).T
    return is_quad, rings


def compute_box_ious(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (N,) row-wise IoU of two (N, 4) arrays of left, top, right and bottom."""
    sides = np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])
    intersection = sides.clip(0).prod(axis=1)
    area_sum = sum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (first, second))
    return intersection / (area_sum - intersection)


def fit_min_area_rectangles(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit the minimum-area rectangle around each shape.

    Returns:
        Centers (N, 2); widths and heights (N, 2) once axis-aligned; and rotations (N,) from the
        axes, in radians within 45 degrees. All are 0 for empty shapes.
    """
    corners = _extract_quad_rings(shapely.oriented_envelope(shapes))[1].T  # (N, 5, 2)
    sides = np.diff(corners[:, :3], axis=1)
    first_side_theta = np.arctan2(sides[:, 0, 1], sides[:, 0, 0])
    theta, size = wrap_rectangle_angles(first_side_theta, np.linalg.norm(sides, axis=2))
    return corners[:, :4].mean(axis=1), size, theta


def wrap_rectangle_angles(theta: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Express the same rectangles with `theta` within 45 degrees; each 90 swaps the (N, 2) size."""
    step_count = np.round(theta / (np.pi / 2))
    return theta - step_count * np.pi / 2, np.where(step_count[:, None] % 2, size[:, ::-1], size)
