"""Full-size text regions from a map of shrunk text kernels, such as DBNet's."""

import cv2
import numpy as np

from holotext_mm.method.maps import Maps

PERIMETER_CORRECTION = 4.0  # Contours run through pixel centers, so they are this much too short.


def unclip_regions(maps: Maps, threshold: float, ratio: float) -> Maps:
    """Expand each text kernel by `ratio` * area / perimeter pixels, as DBNet does.

    Args:
        maps: Maps whose `region` layer marks shrunk text.
        threshold: The probability that the pixels of a kernel exceed.
        ratio: The unclip ratio. With 0, `maps` is returned unchanged.

    Returns:
        Maps in which each expanded region holds its kernel's mean probability. Adjacent regions
        stay one pixel apart.
    """
    if not ratio:
        return maps
    probability = maps.upsample_layer("region")
    kernel_mask = probability > threshold
    if not kernel_mask.any():
        return maps
    distance, nearest_kernel = cv2.distanceTransformWithLabels(
        (~kernel_mask).view(np.uint8), cv2.DIST_L2, 5
    )
    area = np.bincount(nearest_kernel[kernel_mask]).clip(1)
    score = np.bincount(nearest_kernel[kernel_mask], probability[kernel_mask]) / area
    perimeter = np.full(len(area), PERIMETER_CORRECTION)
    contours, _ = cv2.findContours(kernel_mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    for contour in contours:
        x, y = contour[0, 0]
        perimeter[nearest_kernel[y, x]] += cv2.arcLength(contour, closed=True)
    margin = ratio * area / perimeter
    labels = np.where(distance <= margin[nearest_kernel], nearest_kernel, 0).astype(np.float32)
    is_inside = (labels > 0) & (cv2.dilate(labels, None) == labels)
    region = (score[nearest_kernel] * is_inside).astype(np.float32)
    return Maps(maps.image, maps.layers | dict(region=region))
