"""Text-free backgrounds: crops of photos and procedural textures."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .canvas import Canvas
from .colors import sample_color
from .patterns import draw_pattern, sample_rigid_warp

_MIN_PATCH_SIDE = 64  # Pixels.
_MAX_PATCH_COUNT = 3
_PATCH_CANDIDATE_COUNT = 3000


def _remove_overlapping_boxes(boxes: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return the (n, 2, 2) `boxes` that do not overlap the box from `low` to `high`."""
    return boxes[((boxes[:, 1] <= low) | (boxes[:, 0] >= high)).any(1)]


def text_free_patches(
    image_rgb: np.ndarray, polygons: Sequence[np.ndarray], rng: np.random.Generator
) -> list[np.ndarray]:
    """Crop large text-free rectangles from a labeled photo, to use as renderer backgrounds.

    Args:
        image_rgb: (H, W, 3) image.
        polygons: The polygons of all text in the image, including illegible text, in pixels.
        rng: Samples the candidate rectangles.

    Returns:
        Copies of up to three disjoint rectangles, largest first. Each side is at least 64 pixels.
    """
    size = np.array(image_rgb.shape[1::-1])
    # Corners are sampled beyond the image and clipped, so that many lie exactly on its edges.
    corners = np.sort(rng.uniform(-0.25, 1.25, (_PATCH_CANDIDATE_COUNT, 2, 2)).clip(0, 1), axis=1)
    boxes = (corners * size).astype(int)
    boxes = boxes[(boxes[:, 1] - boxes[:, 0] >= _MIN_PATCH_SIDE).all(1)]
    for polygon in polygons:
        points = np.reshape(polygon, (-1, 2))
        margin = 4 + 0.15 * np.ptp(points, axis=0).min()  # A label may not contain all of its text.
        boxes = _remove_overlapping_boxes(boxes, points.min(0) - margin, points.max(0) + margin)
    patches: list[np.ndarray] = []
    while len(boxes) and len(patches) < _MAX_PATCH_COUNT:
        low, high = boxes[(boxes[:, 1] - boxes[:, 0]).prod(1).argmax()]
        patches.append(image_rgb[low[1] : high[1], low[0] : high[0]].copy())
        boxes = _remove_overlapping_boxes(boxes, low, high)
    return patches


def sample_smooth_noise(
    canvas: Canvas, grid_size: int, channel_count: int, low: int, high: int
) -> np.ndarray:
    """Return (H, W, 3) uint8 noise from `low` to `high`, interpolated from a square grid.

    `channel_count` is 1 for gray noise or 3 for color noise.
    """
    noise = np.frombuffer(canvas.rng.randbytes(grid_size * grid_size * channel_count), np.uint8)
    grid = (low + noise * ((high - low) / 255)).astype(np.uint8)
    grid = grid.reshape(grid_size, grid_size, channel_count).repeat(3 // channel_count, axis=2)
    return cv2.resize(grid, (canvas.width, canvas.height))


def _draw_photo_background(canvas: Canvas) -> None:
    """Fill the canvas with a random crop of a photo, padded by reflection if it is too small."""
    rng = canvas.rng
    photo = rng.choice(canvas.backgrounds)
    photo_height, photo_width = photo.shape[:2]
    min_scale = min(canvas.width / photo_width, canvas.height / photo_height, 3)
    scale = max(rng.log_uniform(0.6, 2), min_scale)
    crop_width = min(photo_width, math.ceil(canvas.width / scale))
    crop_height = min(photo_height, math.ceil(canvas.height / scale))
    x, y = rng.randint(0, photo_width - crop_width), rng.randint(0, photo_height - crop_height)
    crop = photo[y : y + crop_height, x : x + crop_width]
    crop = cv2.resize(crop, (round(crop_width * scale), round(crop_height * scale)))
    if rng.bernoulli(0.5):
        crop = cv2.flip(crop, 1)
    crop = crop[: canvas.height, : canvas.width]
    pad_bottom, pad_right = canvas.height - crop.shape[0], canvas.width - crop.shape[1]
    canvas.image = cv2.copyMakeBorder(crop, 0, pad_bottom, 0, pad_right, cv2.BORDER_REFLECT)


def _draw_procedural_background(canvas: Canvas) -> None:
    """Fill the canvas with colored rectangles, sometimes a pattern, and smooth noise."""
    rng = canvas.rng
    canvas.fill_background(sample_color(rng))
    for _ in range(rng.randint(0, 4)):
        length = max(canvas.width, canvas.height) * rng.uniform(0.1, 0.7)
        warp = sample_rigid_warp(canvas)
        canvas.draw_box(warp, (0, 0, length, length * rng.random()), sample_color(rng))
    if rng.bernoulli(0.3):
        draw_pattern(canvas)
    noise = sample_smooth_noise(canvas, int(rng.log_uniform(2, 64)), rng.choice((1, 3)), 0, 255)
    noise_weight = rng.uniform(0.05, 0.3)
    canvas.image = cv2.addWeighted(canvas.image, 1 - noise_weight, noise, noise_weight, 0)


def draw_background(canvas: Canvas) -> None:
    """Fill the canvas, usually with a photo if there are any, else with a procedural texture."""
    if len(canvas.backgrounds) and canvas.rng.bernoulli(0.9):
        _draw_photo_background(canvas)
    else:
        _draw_procedural_background(canvas)


def draw_clutter(canvas: Canvas) -> None:
    """Draw the `clutter` scene type: patterns without any text, or sometimes a blank image."""
    if canvas.rng.bernoulli(0.35):
        canvas.fill_background(sample_color(canvas.rng))
    else:
        draw_background(canvas)
    for _ in range(canvas.rng.randint(0, math.ceil(4 * canvas.tile_count))):
        draw_pattern(canvas)
