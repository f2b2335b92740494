"""Detection of ruling lines, and of the edges of shaded rows, in the image around the text."""

from typing import NamedTuple

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.baselines import PageFrame
from holotext_mm.method.layout.boxes import compute_median, find_values_in_ranges, merge_intervals
from holotext_mm.method.layout.ink import MAX_WARP_SIZE, warp_image
from holotext_mm.method.layout.lines import TextLines

TEXT_HEIGHT = 9  # In pixels. The image is downsampled to about this by an integer factor.
MIN_CONTRAST = 9  # In gray levels, across two pixels of the downsampled image.
STRIDES = (4, 2)  # In pixels, along horizontal and vertical edges.
# Distances in text heights.
SEARCH_MARGIN = 2.5
MIN_HORIZONTAL_LENGTH = 3.0
MIN_VERTICAL_LENGTH = 1.5
MAX_THICKNESS = 0.8
MIN_CELL_GAP = 0.45

MIN_WIDE_GAPS = 3


class Segments(NamedTuple):
    """Parallel segments in the rectified page. Each field is an (n,) array, in pixels.

    Attributes:
        position: The y of a horizontal segment, or the x of a vertical one.
        start, end: Its extent along the other axis.
    """

    position: Array
    start: Array
    end: Array

    def select_subset(self, indices: Array) -> "Segments":
        """Return the segments at `indices`, which may also be a mask."""
        return Segments(*[values[indices] for values in self])

    def clip_to_window(self, low: float, high: float, start: float, end: float) -> "Segments":
        """Return the segments positioned from `low` to `high`, clipped to `start` and `end`."""
        mask = (low < self.position) & (self.position < high)
        mask &= (self.start < end) & (start < self.end)
        position, starts, ends = self.select_subset(mask)
        return Segments(position, np.maximum(starts, start), np.minimum(ends, end))

    def has_crossing(self, low: Array, high: Array, levels: Array) -> Array:
        """Return whether a segment lies from each `low` to `high`, and extends over that level."""
        queries, segments = find_values_in_ranges(self.position, low, high)
        is_crossing = (self.start[segments] < levels[queries]) & (
            levels[queries] < self.end[segments]
        )
        return np.bincount(queries[is_crossing], minlength=len(low)) > 0


class Rulings(NamedTuple):
    """The ruling lines of a page."""

    horizontal: Segments
    vertical: Segments

    def flip_horizontally(self) -> "Rulings":
        """Return the rulings with x negated."""
        y, left, right = self.horizontal
        x, top, bottom = self.vertical
        return Rulings(Segments(y, -right, -left), Segments(-x, top, bottom))


NO_SEGMENTS = Segments(*np.zeros((3, 0)))
NO_RULINGS = Rulings(NO_SEGMENTS, NO_SEGMENTS)


def find_rulings(image: Array | None, frame: PageFrame, text: TextLines) -> Rulings:
    """Find the straight edges that run along or across the rows, outside the words.

    The search is skipped if the words have too few wide gaps for a table.

    Args:
        image: The (H, W, 3) uint8 image. Without one, there are no rulings.
        frame: The page's frame.
        text: The page's words and lines.
    """
    text_height = compute_median(text.line_heights)
    if image is None or not text.words:
        return NO_RULINGS
    factor = max(int(text_height / TEXT_HEIGHT + 0.5), 2 * max(image.shape) // MAX_WARP_SIZE + 1)
    if min(image.shape[:2]) < max(2 * factor, text_height):
        return NO_RULINGS
    quads, text_height = text.word_quads @ frame.axes / factor, text_height / factor
    low, high = np.minimum(quads[:, 0], quads[:, 2]), np.maximum(quads[:, 0], quads[:, 2])
    if _count_wide_gaps(low, high) < MIN_WIDE_GAPS:
        return NO_RULINGS
    origin = np.floor(low.min(0) - SEARCH_MARGIN * text_height)
    size = high.max(0) + SEARCH_MARGIN * text_height - origin
    gray = _sample_page(image, factor, frame.axes, origin, size)

    background = np.full(gray.shape, 255, np.uint8)
    rectangles = np.hstack([low - origin, high - origin]).round().astype(int)
    for left, top, right, bottom in rectangles.tolist():
        background[top:bottom, left:right] = 0
    vertical = _find_edges(gray, background, MIN_VERTICAL_LENGTH, text_height, axis=1)
    horizontal = _find_edges(gray, background, MIN_HORIZONTAL_LENGTH, text_height, axis=0)

    points = (np.concatenate([horizontal, vertical]) + origin) * factor @ frame.axes.T
    horizontal, vertical = np.split(frame.rectify_points(points), [len(horizontal)])
    return Rulings(
        Segments(horizontal[..., 1].mean(1), *horizontal[..., 0].T),
        Segments(vertical[..., 0].mean(1), *vertical[..., 1].T),
    )


def _count_wide_gaps(low: Array, high: Array) -> int:
    """Count the gaps wider than a space in the rows of words with the (n, 2) given corners."""
    middles, heights = (low[:, 1] + high[:, 1]) / 2, high[:, 1] - low[:, 1]
    rows = merge_intervals(middles - heights / 3, middles + heights / 3)[0]
    order = np.lexsort((low[:, 0], rows))
    before, after = order[:-1], order[1:]
    is_wide = low[after, 0] - high[before, 0] > MIN_CELL_GAP * heights[before]
    return int(np.sum(is_wide & (rows[before] == rows[after])))


def _sample_page(image: Array, factor: int, axes: Array, origin: Array, size: Array) -> Array:
    """Return a gray, downsampled and deskewed crop. `origin` and `size` are in its pixels."""
    height, width = image.shape[0] // factor, image.shape[1] // factor
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)[: height * factor, : width * factor]
    if factor > 1:
        gray = cv2.resize(gray, (width, height), interpolation=cv2.INTER_AREA)
    size = (size.clip(1, 2 * max(height, width)) // STRIDES[0] + 1) * STRIDES[0]
    start, stop = origin.astype(int), (origin + size).astype(int)
    if axes[0, 0] < 1 or (start >= [width, height]).any() or (stop <= 0).any():
        return warp_image(gray, axes, axes @ origin, size.astype(int).tolist())
    (left, top), (right, bottom) = (-start).clip(0), (stop - [width, height]).clip(0)
    gray = gray[start[1] + top : stop[1], start[0] + left : stop[0]]
    return cv2.copyMakeBorder(gray, top, bottom, left, right, cv2.BORDER_REPLICATE)


def _find_edges(
    gray: Array, background: Array, min_length: float, text_height: float, axis: int
) -> Array:
    """Return the (n, 2, 2) end points of the edges along x (`axis` 0) or y (`axis` 1)."""

    def build_kernel(along: int, across: int) -> Array:
        return np.ones((along, across) if axis else (across, along), np.uint8)

    # Averaging pairs of pixels along the edges reduces the noise, and a stride reduces the time.
    stride = STRIDES[axis]
    if axis:
        gray = cv2.addWeighted(gray[::stride], 0.5, gray[1::stride], 0.5, 0)
        background = background[::stride]
    else:
        size = gray.shape[1] // stride, len(gray)
        gray, background = cv2.resize(gray, size), cv2.resize(background, size)
    gradient = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, build_kernel(1, 3))
    mask = cv2.threshold(gradient & background, MIN_CONTRAST, 255, cv2.THRESH_BINARY)[1]
    length = int(min_length * text_height / stride) | 1
    mask = cv2.erode(mask, build_kernel(length, 1), borderValue=(0,))
    if not cv2.countNonZero(mask):
        return np.zeros((0, 2, 2))
    # This undoes the erosion, and connects the two edges of a thick line.
    mask = cv2.dilate(mask, build_kernel(length, 3))
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rectangles = np.array([cv2.boundingRect(contour) for contour in contours], float)
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    rectangles = rectangles[areas / rectangles[:, 2 + axis] < MAX_THICKNESS * text_height + 3]
    rectangles[:, axis::2] *= stride
    corners, sizes = rectangles[:, :2], rectangles[:, 2:]
    centers, half_vectors = corners + sizes / 2, sizes / 2 * np.eye(2)[axis]
    return np.stack([centers - half_vectors, centers + half_vectors], 1)
