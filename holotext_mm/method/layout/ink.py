"""Ink in rectangles of the rectified page. A rectangle is (left, top, right, bottom), in pixels."""

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.baselines import PageFrame
from holotext_mm.method.layout.boxes import compute_median

MIN_INK_CONTRAST = 60  # In gray levels.
MAX_WARP_SIZE = 32000  # In pixels. OpenCV cannot warp a larger image.


def build_image_quads(rectangles: Array, frame: PageFrame) -> Array:
    """Convert (n, 4) rectangles to (n, 4, 2) text polygons in image coordinates."""
    return frame.restore_points(rectangles[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2))


def warp_image(image: Array, steps: Array, origin: Array, size: tuple[int, ...]) -> Array:
    """Sample an image of `size` (width, height), whose point p is at `origin + steps @ p`."""
    matrix = np.column_stack([steps, origin + steps.sum(1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def has_contrast(image: Array, frame: PageFrame, rectangles: Array) -> Array:
    """Return whether each rectangle may contain ink. This is much faster than `extract_ink`."""
    quads = build_image_quads(rectangles, frame)
    bounds = np.hstack([quads.min(1), quads.max(1)]).round().clip(0).astype(int).tolist()
    crops = (image[top:bottom, left:right, 1] for left, top, right, bottom in bounds)
    return np.array(
        [crop.size and crop.max() - crop.min() > MIN_INK_CONTRAST for crop in crops], bool
    )


def extract_ink(image: Array, frame: PageFrame, rectangle: tuple[float, ...]) -> Array:
    """Return the uint8 mask of the pixels in a rectangle that differ from its background."""
    contrast = extract_contrast(image, frame, rectangle)
    return (contrast > max(MIN_INK_CONTRAST, contrast.max() / 3)).astype(np.uint8)


def extract_contrast(image: Array, frame: PageFrame, rectangle: tuple[float, ...]) -> Array:
    """Return the difference in gray level between each pixel of a rectangle and their median."""
    left, top, right, bottom = rectangle
    width, height = max(round(right - left), 1), max(round(bottom - top), 1)
    quad = build_image_quads(np.array([[left, top, left + width, top + height]]), frame)[0]
    low = quad.min(0).clip(0, np.array(image.shape[1::-1]) - 1).astype(int)
    high = quad.max(0).clip(0).astype(int) + 2
    source = image[low[1] : high[1], low[0] : high[0]][:MAX_WARP_SIZE, :MAX_WARP_SIZE]
    steps = np.column_stack([(quad[1] - quad[0]) / width, (quad[3] - quad[0]) / height])
    source = cv2.cvtColor(source, cv2.COLOR_RGB2GRAY)
    gray = warp_image(source, steps, quad[0] - low, (width, height))
    background = compute_median(gray[:: height // 12 + 1, :: width // 16 + 1].ravel())
    return abs(gray.astype(np.int16) - int(background))
