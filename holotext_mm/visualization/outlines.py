"""Drawing of detection outlines."""

import math
from collections.abc import Iterable

import cv2
import numpy as np
from PIL import Image

Color = tuple[int, int, int]  # RGB.
# Each level's color, and its line width in pixels for text of REFERENCE_TEXT_HEIGHT pixels.
LEVEL_STYLES = dict(line=((40, 130, 255), 3), word=((0, 220, 90), 2), char=((255, 210, 0), 1))
REFERENCE_TEXT_HEIGHT = 40
SUBPIXEL_BITS = 4  # Fractional bits of OpenCV's fixed-point coordinates.


def draw_outlines(image: np.ndarray, polygons_by_level: dict[str, list[np.ndarray]]) -> Image.Image:
    """Draw polygons on a copy of an (H, W, 3) uint8 RGB image.

    Args:
        image: The background image.
        polygons_by_level: Maps "line", "word" or "char" to (N, 2) polygons in pixels. Later levels
            are drawn on top.
    """
    canvas = image.copy()
    for level, polygons in polygons_by_level.items():
        color, reference_width = LEVEL_STYLES[level]
        # Scale the line width with the text height, so that outlines do not obscure small text.
        text_heights = [math.dist(polygon[0], polygon[-1]) for polygon in polygons] or [0]
        line_width = round(reference_width * np.median(text_heights) / REFERENCE_TEXT_HEIGHT)
        draw_polygons(canvas, polygons, color, max(1, line_width))
    return Image.fromarray(canvas)


def draw_polygons(
    canvas: np.ndarray, polygons: Iterable[np.ndarray], color: Color, line_width: int
) -> None:
    """Draw anti-aliased (N, 2) polygons on `canvas` in place. Two points give a line segment."""
    # OpenCV's origin is the center of the first pixel, and this package's is its top-left corner.
    fixed_point_polygons = [
        np.rint((polygon - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32) for polygon in polygons
    ]
    cv2.polylines(canvas, fixed_point_polygons, True, color, line_width, cv2.LINE_AA, SUBPIXEL_BITS)
