"""Stroke segmentation of known text regions, by Wang et al.'s local background suppression."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from holotext_mm.errors import InputError
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.geometry.rasterization import fill_quads, split_into_quads
from holotext_mm.method.suppression.strokes import StrokeFinder


def stroke_confidence(image: Array, regions: Array | Sequence[ArrayLike]) -> Array:
    """Compute, for each pixel of the text regions, the confidence that it is part of a stroke.

    Args:
        image: (H, W, 3) RGB uint8.
        regions: An (H, W) mask, or a list of polygons in pixels.

    Returns:
        (H, W) float32 from 0 to 1. Threshold it at 0.5 to get the stroke mask.

    Raises:
        InputError: If `regions` is a mask whose shape differs from the image's.
    """
    shape = image.shape[0], image.shape[1]
    if isinstance(regions, np.ndarray) and regions.ndim == 2:
        mask = regions
    else:
        polygons = [
            polygon for polygon in map(normalize_point_order, regions) if polygon is not None
        ]
        mask = fill_quads(split_into_quads(polygons)[0], 1, shape)
    if mask.shape != shape:
        raise InputError(f"the regions mask must have the image's shape {shape}, got {mask.shape}")
    return StrokeFinder().compute_stroke_confidence(image, mask > 0.5)
