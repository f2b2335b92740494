"""Conversion between polygons and pixels, vectorized over thousands of polygons."""

import numpy as np

from holotext_mm.method.geometry.groups import build_ragged_range
from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    Array,
    build_quads_between,
    split_sides,
)
from holotext_mm.method.geometry.runs import ComponentRuns

Shape = tuple[int, int]  # (height, width)


def rasterize_quads(quads: Array, shape: Shape) -> tuple[Array, Array]:
    """Find the pixels whose centers lie inside each quad, with a scanline algorithm.

    `cv2.fillPoly` also fills the outline, which would merge the cells of small characters.

    Args:
        quads: (n, 4, 2) quads.
        shape: The (height, width) of the map.

    Returns:
        The quad index and the flat pixel index of each covered pixel, sorted by quad.
    """
    height, width = shape
    y_ranges = [quads[..., 1].min(1) - 0.5, quads[..., 1].max(1) - 0.5]
    start_rows, stop_rows = np.ceil(y_ranges).clip(0, height)
    quad_indices, row_offsets = build_ragged_range((stop_rows - start_rows).astype(int))
    rows = row_offsets + start_rows.astype(int)[quad_indices]

    # The start and end points of the four edges, each coordinate (4, scanline count).
    scanline_quads = quads[quad_indices]
    (x0, y0), (x1, y1) = scanline_quads.T, scanline_quads[:, [1, 2, 3, 0]].T
    y = rows + 0.5
    is_crossed = (y0 <= y) != (y1 <= y)
    x = x0 + (y - y0) * (x1 - x0) / np.where(is_crossed, y1 - y0, 1)
    left = np.ceil(np.where(is_crossed, x, np.inf).min(0) - 0.5).clip(0, width).astype(int)
    right = np.ceil(np.where(is_crossed, x, -np.inf).max(0) - 0.5).clip(0, width).astype(int)
    scanlines, column_offsets = build_ragged_range(np.maximum(right - left, 0))
    return quad_indices[scanlines], (rows * width + left)[scanlines] + column_offsets


def compute_pixel_centers(pixels: Array, width: int) -> Array:
    """Return the (n, 2) center coordinates of flat pixel indices into a map of the given width."""
    y, x = np.divmod(pixels, width)
    return np.stack([x, y], axis=1).astype(np.float32) + 0.5


def find_components(mask: Array, min_area: int = 1) -> tuple[Array, Array]:
    """Find the 4-connected components of an (H, W) boolean mask that have `min_area` pixels.

    Returns:
        The component index and the flat pixel index of each of their pixels, sorted by component.
    """
    runs = ComponentRuns.from_mask(mask, min_area)
    return runs.group.repeat(runs.lengths), runs.compute_pixel_indices(mask.shape[1])


def sample_nearest(image: Array, points: Array) -> Array:
    """Sample an (H, W) or (C, H, W) image at (..., 2) points, which are clamped to its border."""
    height, width = image.shape[-2:]
    x, y = points[..., 0].clip(0, width - 1), points[..., 1].clip(0, height - 1)
    return image[..., y.astype(int), x.astype(int)]


def sample_bilinear(image: Array, points: Array) -> Array:
    """Sample an (H, W) image at (n, 2) points, which are clamped to its outermost pixel centers."""
    height, width = image.shape
    x, y = (points[:, 0] - 0.5).clip(0, width - 1), (points[:, 1] - 0.5).clip(0, height - 1)
    columns, rows = np.floor(x), np.floor(y)
    x_weights, y_weights = x - columns, y - rows
    pixels, values = rows.astype(np.intp) * width + columns.astype(np.intp), image.ravel()
    # A neighbor beyond the last column or row has a weight of 0, so any value serves.
    top_left, top_right, bottom_left, bottom_right = (
        values.take(pixels + offset, mode="clip") for offset in (0, 1, width, width + 1)
    )
    top = top_left + (top_right - top_left) * x_weights
    bottom = bottom_left + (bottom_right - bottom_left) * x_weights
    return top + (bottom - top) * y_weights


def split_into_quads(polygons: list[Array]) -> tuple[Array, Array]:
    """Split text polygons at their point pairs into (n, 4, 2) quads and (n,) polygon indices."""
    quads_per_polygon = [
        polygon[None] if len(polygon) == 4 else build_quads_between(*split_sides(polygon))
        for polygon in polygons
    ]
    quad_counts = [len(quads) for quads in quads_per_polygon]
    polygon_indices = np.repeat(np.arange(len(quad_counts)), quad_counts)
    return np.concatenate([EMPTY_QUADS, *quads_per_polygon]), polygon_indices


def fill_quads(quads: Array, values: Array | float, shape: Shape) -> Array:
    """Return a float32 map of zeros in which each of (n, 4, 2) quads is filled with its value."""
    quad_indices, pixels = rasterize_quads(quads, shape)
    canvas = np.zeros(shape, np.float32)
    canvas.ravel()[pixels] = np.broadcast_to(values, len(quads))[quad_indices]
    return canvas
