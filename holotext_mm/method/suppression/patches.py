"""Splitting text regions into patches, each with the ring of background around it."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array

Box = tuple[slice, slice]  # Rows and columns.

MIN_RING_WIDTH = 2  # In pixels.
HEIGHT_RESOLUTION = 128  # A region's shorter side is subsampled to this, to estimate its height.


@dataclass
class Patch:
    """A text region, or a section of a long one.

    Attributes:
        box: The patch's position in the image.
        interior: The area, relative to `box`, whose result is used. The rest is context.
        region: uint8 mask of the region over `box`; never empty.
        ring: uint8 mask of the background ring over `box`; never empty.
        text_height: The estimated text height of the whole region, in pixels.
    """

    box: Box
    interior: Box
    region: Array
    ring: Array
    text_height: float


def _split_range(
    start: int, length: int, max_length: float, margin: int
) -> list[tuple[slice, slice]]:
    """Split a range evenly. Return each section with its margin, and its position within that."""
    count = max(math.ceil(length / max_length), 1)
    bounds = [start + length * index // count for index in range(count + 1)]
    sections = []
    for low, high in itertools.pairwise(bounds):
        origin = max(low - margin, 0)
        sections.append((slice(origin, high + margin), slice(low - origin, high - origin)))
    return sections


def _estimate_text_height(region: Array) -> float:
    """Return the approximate diameter of the largest circle within a uint8 mask, in pixels."""
    stride = min(region.shape) // HEIGHT_RESOLUTION + 1
    padded = cv2.copyMakeBorder(region[::stride, ::stride], 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return max(2 * stride * float(cv2.distanceTransform(padded, cv2.DIST_L2, 3).max()), 1)


def _build_ring(region: Array, excluded: Array, width: int) -> Array:
    """Return the dilated `region` minus `excluded`; if that is empty, the region's inner edge."""
    ring = cv2.subtract(cv2.dilate(region, np.ones((2 * width + 1,) * 2, np.uint8)), excluded)
    if cv2.countNonZero(ring):
        return ring
    return region - cv2.erode(region, None, borderType=cv2.BORDER_CONSTANT, borderValue=0)


def patches(
    mask: Array, ring_width: float, side: int, aspect: float, exclude_text: bool = True
) -> Iterator[Patch]:
    """Yield the patches of each connected region, from the largest region to the smallest.

    Args:
        mask: (H, W) boolean mask of the text regions.
        ring_width: The width of the ring, in text heights.
        side: The length in pixels up to which a region is never split.
        aspect: The length in text heights up to which a region is never split.
        exclude_text: Whether other regions are removed from the ring.
    """
    text_mask = np.ascontiguousarray(mask).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(text_mask, connectivity=4)
    for label in (np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable") + 1).tolist():
        left, top, width, height, _ = stats[label].tolist()
        whole_region = labels[top : top + height, left : left + width] == label
        text_height = _estimate_text_height(whole_region.view(np.uint8))
        ring_pixels = max(round(ring_width * text_height), MIN_RING_WIDTH)
        max_length = max(side, aspect * text_height)
        sections = []
        for start, length in ((top, height), (left, width)):
            # Without context, a patch that holds only a corner of its region would find ink there.
            context = int(text_height / 2) if length > max_length else 0
            sections.append(_split_range(start, length, max_length, ring_pixels + context))
        for (rows, interior_rows), (columns, interior_columns) in itertools.product(*sections):
            box, interior = (rows, columns), (interior_rows, interior_columns)
            region = (labels[box] == label).view(np.uint8)
            if cv2.countNonZero(region[interior]):
                ring = _build_ring(region, text_mask[box] if exclude_text else region, ring_pixels)
                yield Patch(box, interior, region, ring, text_height)
