"""Detection and repair of self-intersecting and degenerate polygons."""

from typing import Any

import cv2
import numpy as np
import shapely

from holotext_mm.method.geometry.polygons import Array, compute_norms

MIN_VERTEX_DISTANCE = 1e-3  # Pixels. Consecutive points that are closer are duplicates.


def is_self_intersecting(points: Array) -> bool:
    """Return whether the closed outline through (n, 2) points intersects itself."""
    return not shapely.is_simple(shapely.linearrings(points))


def untangle_quad(quad: Array) -> Array:
    """Sort four corners given in Z or N order by angle around their center, from the first one."""
    x, y = (quad - quad.mean(axis=0)).T
    theta = np.arctan2(y, x)
    return quad[np.argsort((theta - theta[0]) % (2 * np.pi), kind="stable")]


def repair_outline(points: Array) -> Array:
    """Convert (n, 2) float32 points to a simple polygon with at least four vertices.

    Duplicate points are removed, an invalid outline becomes its convex hull, and a triangle becomes
    its minimum-area rectangle. Fewer than three distinct points give a quad of zeros.
    """
    points = points[compute_norms(points - np.roll(points, 1, axis=0)) > MIN_VERTEX_DISTANCE]
    if len(points) < 3:
        return np.zeros((4, 2), np.float32)
    if not shapely.is_valid(shapely.polygons(points)):
        points = cv2.convexHull(points)[:, 0]
    return points if len(points) > 3 else cv2.boxPoints(cv2.minAreaRect(points))


def repair_shapes(shapes: Any) -> Any:
    """Make a shapely geometry, or an array of them, valid for set operations.

    Valid shapes are unchanged. No vertex is lost, so a result may contain lines and points.
    """
    return shapely.make_valid(shapes)


def repair_to_area(shape: Any, vertex_count: int) -> Any:
    """Convert an invalid shapely polygon to a valid geometry without lines or points.

    Args:
        shape: The invalid polygon.
        vertex_count: Its number of vertices. A self-intersecting quad has its corners out of order,
            so it becomes its convex hull. A longer outline has a local loop, and keeps its form.
    """
    repaired = shapely.convex_hull(shape) if vertex_count == 4 else repair_shapes(shape)
    return repaired.buffer(0)  # Removes lines and points.
