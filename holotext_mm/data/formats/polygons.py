"""Label polygons: (N, 2) arrays of x, y in pixels, clockwise in image coordinates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely


def parse_points(coordinates: Any) -> np.ndarray:
    """Return (N, 2) points from [x, y, x, y, ...] or [[x, y], ...], or raise ValueError."""
    try:
        array = np.asarray(coordinates, dtype=float)
        if array.ndim and array.shape[1:] in ((), (2,)) and np.isfinite(array).all():
            return array.reshape(-1, 2)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"expected pairs of x and y, got {coordinates!s:.80}")


def parse_point_string(text: str) -> np.ndarray:
    """Return (N, 2) points from "x,y x,y ..." or "x y x y ..."."""
    return parse_points(text.replace(",", " ").split())


def parse_keyed_quad(corners: Mapping[str, Any]) -> np.ndarray:
    """Return (4, 2) points from a mapping with the keys x0, y0, ..., x3, y3."""
    return parse_points([corners[f"{axis}{index}"] for index in range(4) for axis in "xy"])


def compute_bounding_quad(coordinates: Any) -> np.ndarray:
    """Return the (4, 2) corners of the axis-aligned bounding box, starting at the top left."""
    points = parse_points(coordinates)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def convert_xywh_to_quad(xywh: Any, angle: float = 0) -> np.ndarray:
    """Return the (4, 2) corners of a rotated box.

    Args:
        xywh: Left, top, width and height before the rotation, in pixels.
        angle: Clockwise rotation about the center, in radians.
    """
    top_left, size = parse_points(xywh)
    center = top_left + size / 2
    cos, sin = np.cos(angle), np.sin(angle)
    offsets = compute_bounding_quad([top_left, top_left + size]) - center
    return offsets @ [[cos, sin], [-sin, cos]] + center


def orient_clockwise(points: np.ndarray) -> np.ndarray:
    """Reverse counterclockwise (N, 2) `points`, so that they start at the top left of the text.

    Clockwise points are returned unchanged.
    """
    if shapely.is_ccw(shapely.linearrings(points)):  # Shapely's y axis points up, and ours down.
        return points
    # The top left is the first or the last point: the one from which the top edge runs rightward.
    dx_from_first = points[-1, 0] - points[0, 0]
    dx_from_last = points[-2, 0] - points[-1, 0]
    if dx_from_last > abs(dx_from_first):
        return points[::-1]
    return np.roll(points[::-1], 1, axis=0)
