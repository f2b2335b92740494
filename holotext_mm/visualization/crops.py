"""Rectification of rotated or curved text to a horizontal crop."""

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import interpolate_point_pairs, measure_polygon

CHUNK_WIDTH = 4096  # Pixels. cv2.remap requires input and output sides below 32,767 pixels.


def rectify_text(image: np.ndarray, polygon: np.ndarray, margin: float) -> np.ndarray:
    """Resample a text polygon to a left-to-right crop, at the image's resolution.

    Args:
        image: An (H, W, C) image.
        polygon: (N, 2) pixel coordinates along the top of the text and back along its bottom.
        margin: The padding on every side, as a fraction of the text height.

    Returns:
        An (h, w, C) crop, where h and w are the text's height and length plus the padding.
    """
    text_length, text_height = measure_polygon(polygon)
    column_count = max(round(text_length), 2)
    row_count = max(round(text_height), 1)
    padding = round(margin * text_height)
    # Odd reflection extrapolates the top and bottom sides beyond the ends of the text.
    top, bottom = (
        np.pad(side, ((padding, padding), (0, 0)), "reflect", reflect_type="odd")
        for side in interpolate_point_pairs(polygon, np.linspace(0, 1, column_count))
    )
    # The position of each output row between the top side (0) and the bottom side (1).
    row_fractions = (np.arange(-padding, row_count + padding) + 0.5)[:, None, None] / row_count
    chunks = []
    for start in range(0, len(top), CHUNK_WIDTH):
        columns = slice(start, start + CHUNK_WIDTH)
        grid = top[columns] + row_fractions * (bottom[columns] - top[columns]) - 0.5
        chunks.append(_sample_grid(image, grid))
    return np.hstack(chunks)


def _sample_grid(image: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Sample `image` bilinearly at (h, w, 2) coordinates, passing OpenCV only the region needed."""
    height, width = image.shape[:2]
    left, top = grid.min((0, 1)).clip(0, (width - 1, height - 1)).astype(int)
    right, bottom = grid.max((0, 1)).clip(0).astype(int) + 2
    local_grid = (grid - (left, top)).astype(np.float32)
    region = image[top:bottom, left:right]
    return cv2.remap(region, local_grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
