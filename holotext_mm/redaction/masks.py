"""The areas of a page to redact."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from holotext_mm.method.geometry.polygons import build_shapes

SUBPIXEL_BITS = 4  # The fixed-point precision of cv2.fillPoly.


class RedactionAreas(NamedTuple):
    """What to cover or erase on one page.

    Attributes:
        mask: (H, W) bool, the pixels to cover, including padding.
        polygons: The text polygons to erase, without padding.
        protected_mask: (H, W) bool, the words that must stay legible; or None.
    """

    mask: np.ndarray
    polygons: list[np.ndarray]
    protected_mask: np.ndarray | None


def rasterize_polygons(
    polygons: list[np.ndarray],
    paddings: np.ndarray | Sequence[float] | float,
    shape: tuple[int, ...],
) -> np.ndarray:
    """Return the (H, W) bool mask of `polygons`, each expanded by its padding in pixels."""
    mask = np.zeros(shape, np.uint8)
    padded = shapely.buffer(build_shapes(polygons), paddings, join_style="mitre", mitre_limit=2)
    for component in shapely.get_parts(padded):
        if not component.is_empty:
            points = (shapely.get_coordinates(component.exterior) - 0.5) * 2**SUBPIXEL_BITS
            cv2.fillPoly(mask, [points.round().astype(np.int32)], 1, shift=SUBPIXEL_BITS)
    return mask.view(bool)
