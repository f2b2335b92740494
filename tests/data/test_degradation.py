"""Blur and JPEG degradation."""

import numpy as np

from holotext_mm.data.degradation import apply_gaussian_blur, apply_jpeg_compression


def test_gaussian_blur_applies_each_sigma_to_its_axis_within_kernel_size():
    impulse = np.zeros((21, 21), np.float32)
    impulse[10, 10] = 1
    blurred = apply_gaussian_blur(impulse, sigma_x=2, sigma_y=0.5)
    assert blurred[10, 14] > 100 * blurred[14, 10]
    assert apply_gaussian_blur(impulse, 2, 0.5, kernel_size=7)[10, 14] == 0


def test_jpeg_compression_error_decreases_with_quality():
    image = np.random.default_rng(0).integers(0, 256, (32, 48, 1), np.uint8).repeat(3, axis=2)
    low_quality, high_quality = (apply_jpeg_compression(image, quality) for quality in (30, 90))
    assert low_quality.shape == image.shape and low_quality.dtype == np.uint8
    assert (
        np.abs(low_quality - image.astype(int)).mean()
        > np.abs(high_quality - image.astype(int)).mean()
        > 0
    )
