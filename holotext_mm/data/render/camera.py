"""Mild photometric degradation of a scene. None of it moves the text."""

from functools import cache

import cv2
import numpy as np

from holotext_mm.data.degradation import apply_gaussian_blur, apply_jpeg_compression

from .backgrounds import sample_smooth_noise
from .canvas import Canvas

_NOISE_MEAN, _NOISE_STD = 128, 32
_MAX_JPEG_SIDE = 65_500  # Pixels. The limit of libjpeg.


@cache
def _get_noise_texture() -> np.ndarray:
    """Return (512, 512, 3) uint8 Gaussian noise. Sampling it for every scene would be slow."""
    noise = np.random.default_rng(0).normal(_NOISE_MEAN, _NOISE_STD, (512, 512, 3))
    return noise.clip(0, 255).astype(np.uint8)


def _add_sensor_noise(canvas: Canvas, image: np.ndarray) -> np.ndarray:
    """Add noise with a standard deviation of 1 to 8 gray levels."""
    rng = canvas.rng
    noise = _get_noise_texture()[rng.randrange(256) :, rng.randrange(256) :]
    noise = noise[: canvas.height, : canvas.width]
    pad_bottom, pad_right = canvas.height - noise.shape[0], canvas.width - noise.shape[1]
    noise = cv2.copyMakeBorder(noise, 0, pad_bottom, 0, pad_right, cv2.BORDER_WRAP)
    gain = rng.uniform(1, 8) / _NOISE_STD
    return cv2.addWeighted(image, 1, noise, gain, -_NOISE_MEAN * gain)


def degrade_image(canvas: Canvas, optical: bool) -> np.ndarray:
    """Apply random uneven lighting, blur, sensor noise and JPEG compression.

    Args:
        canvas: The finished scene.
        optical: Whether a camera or scanner captures the image. If False, as for a screenshot,
            only compression applies.

    Returns:
        (H, W, 3) RGB uint8 image.
    """
    rng, image = canvas.rng, canvas.image
    if optical and rng.bernoulli(0.35):
        lighting = sample_smooth_noise(canvas, rng.randint(2, 5), 1, rng.randint(130, 220), 255)
        image = cv2.multiply(image, lighting, scale=1 / 240)
    if optical and rng.bernoulli(0.4):
        # The smallest text height limits the blur, so that all labeled text stays legible.
        min_height = min((np.hypot(*(line[0] - line[-1])) for line in canvas.lines), default=30)
        max_sigma = min(0.35 + min_height / 25, 1.8)
        image = apply_gaussian_blur(image, rng.uniform(0.3, max_sigma), rng.uniform(0.3, max_sigma))
    if optical and rng.bernoulli(0.4):
        image = _add_sensor_noise(canvas, image)
    if rng.bernoulli(0.25) and max(image.shape) < _MAX_JPEG_SIDE:
        image = apply_jpeg_compression(image, rng.randint(35, 90))
    return image
