"""Patches of TextSnake's target generation and decoding."""

from typing import Any

import numpy as np
from mmocr.models.textdet.module_losses import TextSnakeModuleLoss
from mmocr.models.textdet.postprocessors import TextSnakePostprocessor

_original_draw_maps = TextSnakeModuleLoss._draw_center_region_maps
_original_centralize = TextSnakePostprocessor._centralize


def _draw_maps_in_float64(
    self: Any, top_line: np.ndarray, bottom_line: np.ndarray, center_line: np.ndarray, *maps: Any
) -> None:
    """MMOCR passes angles and radii to OpenCV as colors, and OpenCV rejects a float32 color."""
    lines = (line.astype(float) for line in (top_line, bottom_line, center_line))
    _original_draw_maps(self, *lines, *maps)


def _centralize_large_disks(
    points: np.ndarray, cos: np.ndarray, sin: np.ndarray, radius: np.ndarray, mask: np.ndarray
) -> np.ndarray:
    """MMOCR moves each point in steps of 3% of its radius, which never ends for a radius near 0.

    A barely trained model predicts such radii. Disks that small are not drawn, so their points
    are returned unchanged.
    """
    is_large = (np.abs(radius) * np.hypot(cos, sin) > 1).ravel()
    centers = points.astype(np.int32)
    centers[is_large] = _original_centralize(
        points[is_large], cos[is_large], sin[is_large], radius[is_large], mask
    )
    return centers


TextSnakeModuleLoss._draw_center_region_maps = _draw_maps_in_float64
TextSnakePostprocessor._centralize = staticmethod(_centralize_large_disks)
