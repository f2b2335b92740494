"""Fitting of text polygons to groups of points: rectangles, or cubic curves for curved text.

`points` is (n, 2), and `group` is the sorted (n,) group index of each point. `theta` has one
direction per group, in radians. Local coordinates (u, v) run along and across that direction.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely

from holotext_mm.method.geometry.eigenvalues import compute_eigenvalues
from holotext_mm.method.geometry.groups import compute_group_means, find_group_starts
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    compute_norms,
    compute_signed_area,
    compute_unit_vectors,
    join_sides,
    reverse_polygon,
    wrap_orientation,
)

PIXEL_VARIANCE = 1 / 12  # The variance of a uniform distribution over one pixel.
MIN_POINT_PAIRS, MAX_POINT_PAIRS = 5, 16  # In a curved polygon.
MIN_RADIUS_TO_STD_RATIO = 4  # Points with a larger radial spread fill a disk, not a ring.


class _LocalFrame(NamedTuple):
    """Points in local coordinates, and the function that maps any (u, v) back to (n, 2) points."""

    u: Array
    v: Array
    to_points: Callable[[Array, Array], Array]


class _CubicFit(NamedTuple):
    """A center line, v = cubic((u - u_start) / u_span), in a local frame."""

    residual_std: float
    u_start: float
    u_span: float
    coefficients: Array
    frame: _LocalFrame


def compute_principal_axes(points: Array, group: Array) -> tuple[Array, Array]:
    """Return each group's principal orientation in radians, and its elongation.

    The elongation is the variance along the principal axis divided by the variance across it.
    """
    x, y = (points - compute_group_means(points, group)[group]).T
    xx, yy, xy = (compute_group_means(product, group) for product in (x * x, y * y, x * y))
    return compute_covariance_axes(xx, yy, xy)


def compute_covariance_axes(xx: Array, yy: Array, xy: Array) -> tuple[Array, Array]:
    """Return the principal orientations and the elongations of pixels with these covariances."""
    major, minor = compute_eigenvalues(xx, yy, xy)
    return np.arctan2(2 * xy, xx - yy) / 2, (major + PIXEL_VARIANCE) / (minor + PIXEL_VARIANCE)


def project_points(points: Array, group: Array, theta: Array) -> Array:
    """Return the (n, 2) local coordinates of each point, along and across its group's `theta`."""
    cos, sin = np.cos(theta)[group], np.sin(theta)[group]
    x, y = points.T
    return np.stack([x * cos + y * sin, y * cos - x * sin], axis=1)


def unproject_points(local_points: Array, theta: Array) -> Array:
    """Convert (n, 2) local coordinates to image coordinates. `theta` has one entry per point."""
    along, down = compute_unit_vectors(theta), compute_unit_vectors(theta + np.pi / 2)
    return local_points[:, :1] * along + local_points[:, 1:] * down


def compute_extents(points: Array, group: Array, theta: Array) -> tuple[Array, Array]:
    """Return the (g, 2) centers and (g, 2) lengths and heights of the groups' bounding boxes.

    Each box is aligned with its group's `theta`.
    """
    local_points, starts = project_points(points, group, theta), find_group_starts(group)
    low, high = np.minimum.reduceat(local_points, starts), np.maximum.reduceat(local_points, starts)
    return unproject_points((low + high) / 2, theta), high - low


def fit_filled_rectangles(cells: Array, group: Array, theta: Array) -> tuple[Array, Array, Array]:
    """Fit a rectangle along `theta` to each group of map cells, assuming that the cells fill it.

    The height is estimated from the variance of the cells, which is robust to outliers.

    Returns:
        The (g, 2) centers, (g,) lengths and (g,) heights, in cells.
    """
    (u, v), starts = project_points(cells, group, theta).T, find_group_starts(group)
    u_min, u_max = np.minimum.reduceat(u, starts), np.maximum.reduceat(u, starts)
    v_mean = compute_group_means(v, group)
    heights = estimate_filled_height(compute_group_means((v - v_mean[group]) ** 2, group))
    centers = unproject_points(np.column_stack([(u_min + u_max) / 2, v_mean]), theta)
    return centers, u_max - u_min + 1, heights


def fit_enclosing_rectangles(points: Array, group: Array, theta: Array) -> Array:
    """Return the (g, 4, 2) bounding rectangles of the groups, each aligned with its `theta`."""
    centers, sizes = compute_extents(points, group, theta)
    return build_rectangles(centers, theta, *sizes.T)


def fit_curved_polygon(
    points: Array, theta: float, height: float | None, margin: float
) -> Array | None:
    """Fit a curved text polygon of constant height to one group of points.

    The center line is a cubic, in polar coordinates if those fit better than Cartesian ones.

    Args:
        points: (n, 2) points on the text.
        theta: The approximate orientation of the text, in radians.
        height: The text height. If None, it is estimated from `points`, which must fill the text.
        margin: The distance by which the polygon is expanded on every side.

    Returns:
        A (2k, 2) text polygon, or None if the text is straight or the fit is not a valid polygon.
    """
    centroid = points.mean(0)
    points = (points - centroid).astype(np.float64)
    frames = (_build_cartesian_frame(points, theta), _build_polar_frame(points))
    fits = [_fit_cubic(frame) for frame in frames if frame is not None and np.ptp(frame.u) > 1]
    if not fits:
        return None
    fit = min(fits, key=lambda candidate: candidate.residual_std)

    text_height = estimate_filled_height(fit.residual_std**2) if height is None else height
    polygon_height = text_height + 2 * margin
    pair_count = min(max(int(fit.u_span / polygon_height) + 3, MIN_POINT_PAIRS), MAX_POINT_PAIRS)
    u_offsets = np.linspace(-margin, fit.u_span + margin, pair_count)
    v = np.vander(u_offsets / fit.u_span, 4) @ fit.coefficients
    center_line = fit.frame.to_points(fit.u_start + u_offsets, v)
    # The center line of straight text stays within a band of one third of the text height.
    minor_axis = np.linalg.svd(center_line - center_line.mean(0))[2][1]
    if np.ptp(center_line @ minor_axis) < polygon_height / 3:
        return None

    tangent_theta = compute_directions(np.gradient(center_line, axis=0, edge_order=2))
    down = compute_unit_vectors(tangent_theta + np.pi / 2) * polygon_height / 2
    polygon = join_sides(center_line - down, center_line + down) + centroid
    if not shapely.is_valid(shapely.polygons(polygon)) or compute_signed_area(polygon) <= 0:
        return None
    chord_theta = compute_directions(center_line[-1] - center_line[0])
    is_upright = np.cos(chord_theta - wrap_orientation(chord_theta)) > 0
    return polygon if is_upright else reverse_polygon(polygon)


def estimate_filled_height(variance: Array | float) -> Array:
    """Return the height of a filled band of cells from the variance of their centers across it."""
    return np.sqrt(12 * variance + 1)


def _build_cartesian_frame(points: Array, theta: float) -> _LocalFrame:
    basis = compute_unit_vectors([theta, theta + np.pi / 2])
    return _LocalFrame(
        points @ basis[0], points @ basis[1], lambda u, v: np.column_stack([u, v]) @ basis
    )


def _build_polar_frame(points: Array) -> _LocalFrame | None:
    """Return coordinates along and across the least-squares circle, if `points` lie on a ring."""
    design_matrix = np.column_stack([2 * points, np.ones(len(points))])
    center = np.linalg.lstsq(design_matrix, (points**2).sum(1), rcond=None)[0][:2]
    radii, theta = compute_norms(points - center), compute_directions(points - center)
    radius = radii.mean()
    if radius <= MIN_RADIUS_TO_STD_RATIO * radii.std():
        return None
    sorted_theta = np.sort(theta)
    gaps = np.diff(sorted_theta, prepend=sorted_theta[-1] - 2 * np.pi)
    start_theta = sorted_theta[gaps.argmax()]  # The text starts after the widest empty sector.
    return _LocalFrame(
        (theta - start_theta) % (2 * np.pi) * radius,
        -radii,
        lambda u, v: center - v[:, None] * compute_unit_vectors(start_theta + u / radius),
    )


def _fit_cubic(frame: _LocalFrame) -> _CubicFit:
    u_start, u_span = frame.u.min(), np.ptp(frame.u)
    powers = np.vander((frame.u - u_start) / u_span, 4)
    coefficients = np.linalg.lstsq(powers, frame.v, rcond=None)[0]
    return _CubicFit((frame.v - powers @ coefficients).std(), u_start, u_span, coefficients, frame)
