"""Blur and JPEG degradation, shared by the renderer and the training augmentation."""

import cv2
import numpy as np


def apply_gaussian_blur(
    image: np.ndarray, sigma_x: float, sigma_y: float, kernel_size: int = 0
) -> np.ndarray:
    """Return a copy of `image` with an anisotropic Gaussian blur.

    Args:
        image: (H, W, C) image.
        sigma_x: Horizontal standard deviation, in pixels.
        sigma_y: Vertical standard deviation, in pixels.
        kernel_size: Odd side of the kernel, in pixels. 0 derives it from the standard deviations.
    """
    return cv2.GaussianBlur(image, (kernel_size, kernel_size), sigma_x, sigmaY=sigma_y)


def apply_jpeg_compression(image: np.ndarray, quality: int) -> np.ndarray:
    """Return a copy of `image` that was encoded as a JPEG and decoded again.

    Args:
        image: (H, W, 3) uint8 image. The result has the same channel order.
        quality: JPEG quality, from 0 to 100.
    """
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(encoded, cv2.IMREAD_COLOR)
