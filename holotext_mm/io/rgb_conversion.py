"""Conversion of any color mode, bit depth and alpha channel to (H, W, 3) uint8 RGB."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from holotext_mm.io.size_limit import check_image_size

STRIP_PIXELS = 2**16  # Processing in horizontal strips keeps temporary arrays in the CPU cache.
NORMALIZATION_PERCENTILES = (0.01, 99.99)  # Excludes outliers such as hot pixels.
PERCENTILE_SAMPLE_COUNT = 10**6
BACKGROUND_GRAY_LEVELS = (255, 0, 128)  # Candidates for alpha compositing, by preference.
MIN_VISIBLE_CONTRAST = 90  # Gray levels between a foreground pixel and the background.


def convert_pillow_to_rgb(image: Image.Image) -> np.ndarray:
    """Convert a PIL image of any mode to an (H, W, 3) uint8 RGB array."""
    if image.mode.startswith(("I", "F")):  # Integer or float grayscale with more than 8 bits.
        return convert_array_to_rgb(np.asarray(image))
    width, height = image.size
    mode = "RGBA" if image.has_transparency_data else "RGB"
    rgb = np.empty((height, width, 3), np.uint8)
    alpha = np.empty((height, width), np.uint8) if mode == "RGBA" else None
    for rows in _split_into_strips(height, width):
        strip = image.crop((0, rows.start, width, rows.stop))
        values = np.asarray(strip if strip.mode == mode else strip.convert(mode))
        if alpha is None:
            rgb[rows] = values
        else:
            rgb[rows] = cv2.cvtColor(values, cv2.COLOR_RGBA2RGB)
            alpha[rows] = values[..., 3]
    return convert_array_to_rgb(rgb) if alpha is None else _composite_on_background(rgb, alpha)


def convert_array_to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Convert an array to an (H, W, 3) uint8 RGB array, without modifying the input.

    Args:
        pixels: An (H, W) or (H, W, C) array of booleans, integers or floats. C = 1 to 4 means gray,
            gray with alpha, RGB and RGBA. Any dtype other than uint8 is normalized to [0, 255].

    Raises:
        ValueError: The shape or dtype is unsupported, or the image is too large.
    """
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    has_valid_shape = pixels.ndim == 3 and pixels.shape[2] <= 4 and pixels.size > 0
    if not has_valid_shape or pixels.dtype.kind not in "biuf":
        raise ValueError(
            "expected a numeric array of shape (height, width) or (height, width, 1 to 4), "
            f"got {pixels.dtype} {pixels.shape}"
        )
    height, width, channel_count = pixels.shape
    check_image_size(width, height)
    has_alpha = channel_count in (2, 4)
    color = pixels[..., :-1].copy() if has_alpha else np.ascontiguousarray(pixels)
    if color.dtype != np.uint8:
        color = _normalize_to_uint8(color)
    if color.shape[2] == 1:
        color = cv2.cvtColor(color, cv2.COLOR_GRAY2RGB)
    return _composite_on_background(color, pixels[..., -1]) if has_alpha else color


def _split_into_strips(height: int, width: int) -> Iterator[slice]:
    row_count = max(STRIP_PIXELS // max(width, 1), 1)
    return (slice(top, min(top + row_count, height)) for top in range(0, height, row_count))


def _convert_to_finite_float(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)


def _normalize_to_uint8(pixels: np.ndarray) -> np.ndarray:
    """Map the range of `pixels`, without outliers, linearly to [0, 255]."""
    strips = list(_split_into_strips(*pixels.shape[:2]))
    odd_stride = pixels.size // PERCENTILE_SAMPLE_COUNT | 1
    samples = _convert_to_finite_float(pixels.ravel()[::odd_stride])
    low, high = np.percentile(samples, NORMALIZATION_PERCENTILES)
    del samples  # Lowers the peak memory.
    if low == high:
        low = min(_convert_to_finite_float(pixels[rows]).min() for rows in strips)
        high = max(_convert_to_finite_float(pixels[rows]).max() for rows in strips)
    normalized = np.empty(pixels.shape, np.uint8)
    for rows in strips:
        values = (_convert_to_finite_float(pixels[rows]) - low) * (255 / ((high - low) or 1))
        normalized[rows] = values.clip(0, 255).round()
    return normalized


def _composite_on_background(rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Blend `rgb` in place onto white, black or gray, whichever hides the fewest opaque pixels."""
    max_alpha = alpha.max()
    if not alpha.min() < max_alpha:  # The alpha channel is constant, or contains NaN.
        return rgb
    strips = list(_split_into_strips(*alpha.shape))
    histogram = np.zeros(256)
    for rows in strips:
        gray = cv2.cvtColor(rgb[rows], cv2.COLOR_RGB2GRAY)
        histogram += np.bincount(gray[alpha[rows] > max_alpha / 2], minlength=256)

    def count_low_contrast_pixels(background_level: int) -> float:
        return histogram[abs(np.arange(256) - background_level) < MIN_VISIBLE_CONTRAST].sum()

    background_level = min(BACKGROUND_GRAY_LEVELS, key=count_low_contrast_pixels)
    for rows in strips:
        strip = rgb[rows]
        opacity = np.divide(alpha[rows], max_alpha, dtype=np.float32)
        background = np.full_like(strip, background_level)
        rgb[rows] = cv2.blendLinear(strip, background, opacity, 1 - opacity)
    return rgb
