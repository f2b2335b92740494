"""The geometric transform from a text block to the scene, applied to both boxes and pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

_CURVE_POINT_COUNT = 12  # Points on each of the top and bottom edges of a curved polygon.


def build_similarity(x: float, y: float, scale: float = 1, angle: float = 0) -> np.ndarray:
    """Return the (3, 3) matrix that scales, rotates and then translates by (x, y).

    `angle` is in radians, clockwise on screen.
    """
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]])


class Warp(NamedTuple):
    """An optional bend along a circle followed by a homography, in continuous coordinates.

    Attributes:
        matrix: (3, 3) homography.
        radius: Bend radius in source pixels. The center of the circle is below the text if it is
            positive and above the text if it is negative. 0 disables the bend.
        pivot: The source point that the bend does not move.
    """

    matrix: np.ndarray
    radius: float = 0
    pivot: tuple[float, float] = (0, 0)

    def transform_boxes(self, boxes: np.ndarray, curved: bool = True) -> np.ndarray:
        """Transform source boxes to scene polygons.

        Args:
            boxes: (n, 4) rows of (x0, y0, x1, y1).
            curved: Whether the edges follow the bend. If False, only the corners do.

        Returns:
            (n, 2k, 2) float32 polygons, clockwise from the top left. k is 2, or 12 on a curve.
        """
        point_count = _CURVE_POINT_COUNT if self.radius and curved else 2
        top_fractions = np.arange(point_count) / (point_count - 1)
        fractions = np.concatenate([top_fractions, top_fractions[::-1]])
        x = boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * fractions
        y = boxes[:, 1::2].repeat(point_count, axis=1)
        if self.radius:
            pivot_x, pivot_y = self.pivot
            angles, radii = (x - pivot_x) / self.radius, self.radius - (y - pivot_y)
            x = pivot_x + radii * np.sin(angles)
            y = pivot_y + self.radius - radii * np.cos(angles)
        points = np.empty((*x.shape, 2), np.float32)
        points[..., 0], points[..., 1] = x, y
        return cv2.perspectiveTransform(points, self.matrix)

    def transform_box(self, box: Sequence[float]) -> np.ndarray:
        """Transform one source box (x0, y0, x1, y1) to a (2k, 2) float32 scene polygon."""
        return self.transform_boxes(np.array([box]))[0]

    def transform_mask(self, mask: np.ndarray, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """Return the (y1 - y0, x1 - x0) window of the scene that holds the warped `mask`."""
        # Pixel centers are at integers in OpenCV, and at half-integers in polygon coordinates.
        inverse = np.linalg.inv(self.matrix) @ build_similarity(x0 + 0.5, y0 + 0.5)
        if not self.radius:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            inverse = build_similarity(-0.5, -0.5) @ inverse
            return cv2.warpPerspective(mask, inverse, (x1 - x0, y1 - y0), flags=flags)
        (pivot_x, pivot_y), sign = self.pivot, math.copysign(1, self.radius)
        # (u, v, w) are homogeneous coordinates whose origin is the center of the circle.
        inverse = (build_similarity(-pivot_x, -pivot_y - self.radius) @ inverse).astype(np.float32)
        columns, rows = np.arange(x1 - x0, dtype=np.float32), np.arange(y1 - y0, dtype=np.float32)
        u, v, w = (a * columns + (b * rows + c)[:, None] for a, b, c in inverse)
        w[w == 0] = 1e-9  # Avoid a division by zero on the horizon.
        u, v = sign * u / w, -sign * v / w
        x = np.arctan2(u, v) * self.radius + (pivot_x - 0.5)
        y = (pivot_y + self.radius - 0.5) - sign * np.sqrt(u * u + v * v)
        return cv2.remap(mask, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
