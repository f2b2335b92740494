"""Refitting boxes to the region map, which outlines text more accurately than characters do."""

from dataclasses import replace

import cv2
import numpy as np

from holotext_mm.method.geometry.fitting import compute_principal_axes, fit_filled_rectangles
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    compute_quad_axes,
    get_end_quads,
    wrap_orientation,
)
from holotext_mm.method.geometry.rasterization import (
    compute_pixel_centers,
    fill_quads,
    split_into_quads,
)
from holotext_mm.method.structures import TextInstance, compute_text_heights

MAX_PIXEL_DISTANCE = 0.6  # From an instance to the pixels assigned to it, in text heights.
MIN_AXIS_VARIANCE_RATIO = 2.5  # Pixels that are more elongated determine their box's direction.


def _assign_pixels(instances: list[TextInstance], mask: Array) -> tuple[Array, Array]:
    """Assign each pixel of `mask` to the nearest instance, if that lies in the same region.

    Returns the instance indices, sorted, and the flat pixel indices.
    """
    quads, quad_instance = split_into_quads([instance.polygon for instance in instances])
    labels = fill_quads(quads, quad_instance + 1, mask.shape).astype(np.intp) * mask
    _, regions = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    distance, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    pixels = np.flatnonzero(mask & labels.any())
    nearest_pixels = np.flatnonzero(labels)[nearest.ravel()[pixels] - 1]
    instance_index = labels.ravel()[nearest_pixels] - 1
    max_distance = MAX_PIXEL_DISTANCE * compute_text_heights(instances)[instance_index]
    is_near = distance.ravel()[pixels] <= max_distance
    in_same_region = regions.ravel()[nearest_pixels] == regions.ravel()[pixels]
    selected = np.flatnonzero(is_near & in_same_region)
    selected = selected[np.argsort(instance_index[selected], kind="stable")]
    return instance_index[selected], pixels[selected]


def fit_to_regions(instances: list[TextInstance], mask: Array) -> list[TextInstance]:
    """Replace each straight instance's polygon by the rectangle of its pixels of `mask`.

    Args:
        instances: Words or lines. Curved ones, and those without pixels, are left unchanged.
        mask: (H, W) thresholded region map.
    """
    if not instances:
        return instances
    instance_index, pixels = _assign_pixels(instances, mask)
    fitted_indices, group = np.unique(instance_index, return_inverse=True)
    points = compute_pixel_centers(pixels, mask.shape[1])
    end_quads = get_end_quads([instances[index].polygon for index in fitted_indices])
    box_theta = compute_directions(compute_quad_axes(end_quads))
    axis_theta, variance_ratio = compute_principal_axes(points, group)
    # Modulo 90 degrees, because the principal axis of an isolated "I" runs across its line.
    correction = wrap_orientation(2 * (axis_theta - box_theta)) / 2
    theta = box_theta + correction * (variance_ratio > MIN_AXIS_VARIANCE_RATIO)
    center, length, height = fit_filled_rectangles(points, group, theta)
    rectangles = dict(zip(fitted_indices, build_rectangles(center, theta, length, height)))
    return [
        replace(instance, polygon=rectangles[index])
        if index in rectangles and len(instance.polygon) == 4
        else instance
        for index, instance in enumerate(instances)
    ]
