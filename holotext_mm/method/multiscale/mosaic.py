"""A higher-resolution pass on scattered regions, packed into one image so that it runs once."""

from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array, get_end_quads
from holotext_mm.method.maps import MEAN_RGB, SIZE_DIVISOR
from holotext_mm.method.structures import Layout, TextInstance, transform_instances

# A detection closer than this many mosaic pixels to the edge of its crop may be truncated.
MIN_EDGE_DISTANCE = 4


def compute_box_areas(boxes: Array) -> Array:
    """Return the areas of (..., 4) boxes, given as left, top, right and bottom."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def select_disjoint_boxes(boxes: Array, max_area: float) -> Array:
    """Take (n, 4) boxes in order and merge those that overlap, up to a total of `max_area`."""
    selected = boxes[:0]
    for box in boxes:
        others = selected
        while (
            is_overlapping := ((others[:, :2] < box[2:]) & (others[:, 2:] > box[:2])).all(1)
        ).any():
            merged = np.vstack([others[is_overlapping], box])
            box = np.append(merged[:, :2].min(0), merged[:, 2:].max(0))
            others = others[~is_overlapping]
        if compute_box_areas(others).sum() + compute_box_areas(box) <= max_area:
            selected = np.vstack([others, box])
    return selected


def pack_rectangles(sizes: Array) -> Array:
    """Return (n, 2) top-left corners for rectangles of (n, 2) widths and heights.

    Each rectangle, tallest first, goes to the highest free position of a roughly square canvas.
    """
    width = max(sizes[:, 0].max(), np.sqrt(sizes.prod(1).sum()))
    column_depths = np.zeros(int(np.ceil(width / SIZE_DIVISOR)) * SIZE_DIVISOR, int)
    corners, candidate_x = np.zeros_like(sizes), [0]
    for index in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[index].tolist()
        y, x = min(
            (column_depths[x : x + width].max(), x)
            for x in candidate_x
            if x + width <= len(column_depths)
        )
        corners[index], column_depths[x : x + width] = (x, y), y + height
        candidate_x.append(x + width)
    return corners


@dataclass
class Mosaic:
    """Resized crops of an image, side by side.

    Attributes:
        image: (H, W, 3) RGB uint8.
        source_boxes: (n, 4) left, top, right and bottom of each crop in the original image.
        boxes: (n, 4) the same in `image`.
    """

    image: Array
    source_boxes: Array
    boxes: Array

    @classmethod
    def from_crops(cls, image: Array, source_boxes: Array, scale: float) -> "Mosaic":
        """Resize the (n, 4) integer boxes of `image` by `scale`, and pack them.

        A box may extend beyond the image, so that text at the border is not at the edge of a crop.
        """
        sizes = ((source_boxes[:, 2:] - source_boxes[:, :2]) * scale).round().astype(int)
        corners = pack_rectangles(sizes)
        boxes = np.hstack([corners, corners + sizes])
        canvas = np.full((*boxes[:, [3, 2]].max(0), 3), MEAN_RGB[1], np.uint8)
        for source_box, (left, top, right, bottom) in zip(source_boxes, boxes):
            inner_box = source_box.clip(0, image.shape[1::-1] * 2)
            left_pad, top_pad, right_pad, bottom_pad = np.abs(source_box - inner_box).tolist()
            crop = image[inner_box[1] : inner_box[3], inner_box[0] : inner_box[2]]
            crop = cv2.copyMakeBorder(
                crop, top_pad, bottom_pad, left_pad, right_pad, cv2.BORDER_CONSTANT, value=MEAN_RGB
            )
            canvas[top:bottom, left:right] = cv2.resize(crop, (right - left, bottom - top))
        return cls(canvas, source_boxes, boxes)

    def restore_layout(self, layout: Layout) -> Layout:
        """Map the detections that lie entirely in one crop to the original image's coordinates."""
        return Layout(self._restore_instances(layout.words), self._restore_instances(layout.lines))

    def _restore_instances(self, instances: list[TextInstance]) -> list[TextInstance]:
        corners = get_end_quads([instance.polygon for instance in instances])
        starts, stops = self.boxes[:, :2], self.boxes[:, 2:]
        is_inside = corners.min(1)[:, None] >= starts + MIN_EDGE_DISTANCE
        is_inside &= corners.max(1)[:, None] <= stops - MIN_EDGE_DISTANCE
        is_in_crop = is_inside.all(2)
        restored = []
        for index, source_box in enumerate(self.source_boxes):
            factors = (source_box[2:] - source_box[:2]) / (stops[index] - starts[index])
            offset = source_box[:2] - starts[index] * factors
            crop_instances = list(compress(instances, is_in_crop[:, index]))
            restored += transform_instances(crop_instances, np.diag(factors), offset)
        return restored
