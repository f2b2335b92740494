"""Blocks, which are the output of layout analysis, and their outlines."""

from dataclasses import dataclass

import numpy as np

from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    Array,
    build_rectangles,
    compute_directions,
    compute_quad_axes,
    compute_unit_vectors,
    get_end_quads,
)


@dataclass
class TextBlock:
    """A paragraph or cell. `runtime.instances.Block` documents the attributes.

    Attributes:
        lines: The indices of its lines, in reading order.
    """

    lines: list[int]
    role: str = "paragraph"
    region: int = 0
    text_column: int = 0
    table: int | None = None
    row: int | None = None
    column: int | None = None
    row_span: int = 1
    column_span: int = 1


def compute_block_quads(blocks: list[list[Array]]) -> Array:
    """Return the (n, 4, 2) rectangles around each block's polygons, in their direction."""
    if not blocks:
        return EMPTY_QUADS
    polygons = [polygon for block in blocks for polygon in block]
    starts = np.cumsum([0, *map(len, blocks[:-1])])
    theta = compute_directions(np.add.reduceat(compute_quad_axes(get_end_quads(polygons)), starts))
    bases = compute_unit_vectors(np.stack([theta, theta + np.pi / 2], 1))  # (n, 2, 2)
    point_counts = np.add.reduceat([len(polygon) for polygon in polygons], starts)
    points = np.einsum("nij,nj->ni", bases.repeat(point_counts, 0), np.concatenate(polygons))
    point_starts = point_counts.cumsum() - point_counts
    low, high = np.minimum.reduceat(points, point_starts), np.maximum.reduceat(points, point_starts)
    centers = np.einsum("nij,ni->nj", bases, (low + high) / 2)
    return build_rectangles(centers, theta, *(high - low).T)
