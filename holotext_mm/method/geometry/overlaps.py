"""Intersection areas of text polygons, in closed form for the parallel boxes of a page."""

import numpy as np
import shapely

from holotext_mm.method.geometry.polygons import Array, build_shapes, get_end_quads

MAX_MISALIGNMENT = 1e-6  # As a fraction of a box's side. Sides within it count as parallel.


def compute_polygon_areas(polygons: list[Array]) -> Array:
    """Return the (n,) areas of text polygons."""
    corners = _get_complex_corners(polygons)
    areas = np.abs(((corners[2] - corners[0]).conj() * (corners[3] - corners[1])).imag) / 2
    curved_indices = np.flatnonzero(_count_points(polygons) > 4)
    if len(curved_indices):
        areas[curved_indices] = shapely.area(_build_shapes_at(polygons, curved_indices))
    return areas


def compute_polygon_overlaps(first: list[Array], second: list[Array]) -> tuple[Array, Array, Array]:
    """Return the result of `polygons.compute_overlaps` for two lists of text polygons.

    It is several times faster on a page, because shapely intersects only the pairs that are not
    parallelograms with parallel sides.
    """
    first_corners, second_corners = _get_complex_corners(first), _get_complex_corners(second)
    is_first_curved, is_second_curved = _count_points(first) > 4, _count_points(second) > 4
    tree = shapely.STRtree(_build_envelopes(second, second_corners, is_second_curved))
    first_indices, second_indices = tree.query(
        _build_envelopes(first, first_corners, is_first_curved)
    )
    areas, is_exact = _intersect_parallelograms(
        first_corners[:, first_indices], second_corners[:, second_indices]
    )
    is_general = ~is_exact | is_first_curved[first_indices] | is_second_curved[second_indices]
    if is_general.any():
        first_shapes = _build_shapes_at(first, first_indices[is_general])
        second_shapes = _build_shapes_at(second, second_indices[is_general])
        areas[is_general] = shapely.area(shapely.intersection(first_shapes, second_shapes))
    return first_indices, second_indices, areas


def _count_points(polygons: list[Array]) -> Array:
    return np.array(list(map(len, polygons)), int)


def _get_complex_corners(polygons: list[Array]) -> Array:
    """Return the (4, n) corners of the polygons' end quads, as x + iy."""
    return np.array(get_end_quads(polygons), float).view(complex)[..., 0].T.copy()


def _build_shapes_at(polygons: list[Array], indices: Array) -> Array:
    unique_indices, inverse = np.unique(indices, return_inverse=True)
    return build_shapes([polygons[index] for index in unique_indices.tolist()])[inverse]


def _build_envelopes(polygons: list[Array], corners: Array, is_curved: Array) -> Array:
    """Return the diagonal of each polygon's bounding box, which is all that an STRtree needs."""
    x, y = corners.real, corners.imag
    bounds = np.column_stack([x.min(0), y.min(0), x.max(0), y.max(0)])
    for index in np.flatnonzero(is_curved):
        bounds[index] = *polygons[index].min(0), *polygons[index].max(0)
    return shapely.linestrings(bounds.reshape(-1, 2, 2))


def _intersect_parallelograms(first: Array, second: Array) -> tuple[Array, Array]:
    """Return the intersection areas of (4, n) pairs of complex quads, and which of them are exact.

    In the affine frame in which the second quad is the unit square, the first must be a box.
    """
    along, down = second[1] - second[0], second[3] - second[0]
    signed_areas = (along.conj() * down).imag
    points = np.vstack([first, second[2]]) - second[0]
    with np.errstate(divide="ignore", invalid="ignore"):  # A degenerate quad is not exact.
        u = (points.conj() * down).imag / signed_areas
        v = (along.conj() * points).imag / signed_areas
        errors = [u[0] - u[3], u[1] - u[2], v[0] - v[1], v[2] - v[3], u[4] - 1, v[4] - 1]
    u, v = u.clip(0, 1), v.clip(0, 1)
    areas = np.abs((u[1] - u[0]) * (v[3] - v[0]) * signed_areas)
    return areas, np.abs(errors).max(0) < MAX_MISALIGNMENT
