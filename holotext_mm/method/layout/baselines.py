"""The direction of a page, and a smooth model of its baselines under perspective and curl."""

from dataclasses import dataclass, replace

import numpy as np

from holotext_mm.method.geometry.polygons import (
    Array,
    compute_directions,
    compute_norms,
    compute_quad_axes,
    compute_unit_vectors,
    get_end_quads,
    wrap_orientation,
)
from holotext_mm.method.layout.boxes import compute_median, find_values_in_ranges
from holotext_mm.method.structures import TextInstance

# Distances in text heights.
SLOPE_NOISE = 0.25  # The standard deviation of the vertical offset between a line's two ends.
MIN_LINK_GAP = 1.5  # Lines are linked into rows across gaps that are wider than this.
MAX_LINK_LENGTH = 12  # Two longer lines can be columns of prose, whose baselines are unrelated.
LINK_SEARCH_DISTANCE = 1.8
LINK_NOISE_SCHEDULE = (0.4, 0.3, 0.2, 0.15)  # The standard deviation in each iteration.
FLAT_TOLERANCE = 0.2  # A page whose baselines deviate less from straight rows is flat.

MAX_SLOPE = 0.35  # A steeper line, such as a stamp, does not follow the page's baselines.
UNLINKED_LIKELIHOOD = 0.05  # Relative to that of a link between perfectly aligned lines.
# The prior standard deviation of the coefficient of x^(i + 1) * y^j, in half page widths.
COEFFICIENT_PRIORS = np.array(
    [[0.05, 0.05, 0.02, 0.01], [0.02, 0.01, 0.005, 0.003], [0.005, 0.003, 0.002, 0.001]]
)


@dataclass(frozen=True)
class PageFrame:
    """The mapping from image coordinates to the rectified page.

    Attributes:
        axes: The (2, 2) matrix whose columns point along the rows and down the page.
        center, half_size: The (2,) values that normalize rotated points to [-1, 1].
        coefficients: Those of the baselines' vertical displacement, or None for a flat page.
    """

    axes: Array
    center: Array
    half_size: Array
    coefficients: Array | None = None

    def rectify_points(self, points: Array) -> Array:
        """Map (..., 2) image points to the rectified page."""
        points = points @ self.axes
        if self.coefficients is not None:
            points[..., 1] -= self.compute_basis(points) @ self.coefficients
        return points

    def compute_extents(self, quads: Array) -> tuple[Array, Array, Array]:
        """Return the left, right and middle in the rectified page of (n, 4, 2) image quads."""
        x, y = np.ascontiguousarray(self.rectify_points(quads).T)
        return x.min(0), x.max(0), y.sum(0) / 4

    def restore_points(self, points: Array) -> Array:
        """Map (..., 2) points of the rectified page to the image, inverting `rectify_points`."""
        restored = points.copy()
        for _ in range(0 if self.coefficients is None else 2):  # Fixed-point iteration.
            restored[..., 1] = points[..., 1] + self.compute_basis(restored) @ self.coefficients
        return restored @ self.axes.T

    def compute_basis(self, points: Array) -> Array:
        """Return the (..., 12) polynomial terms of the displacement at (..., 2) rotated points."""
        normalized = ((points - self.center) / self.half_size).clip(-1.2, 1.2)
        powers = np.ones((4, *normalized.shape))
        powers[1], powers[2] = normalized, normalized * normalized
        powers[3] = powers[2] * normalized
        terms = (powers[1:, None, ..., 0] * powers[None, ..., 1]).reshape(
            COEFFICIENT_PRIORS.size, -1
        )
        terms = terms.T * (COEFFICIENT_PRIORS.ravel() * self.half_size[0])
        return terms.reshape(*points.shape[:-1], COEFFICIENT_PRIORS.size)


def compute_page_direction(quads: Array) -> float:
    """Return the reading direction of most of the (n, 4, 2) line quads, in radians."""
    if not len(quads):
        return 0.0
    axes = compute_quad_axes(quads)
    thetas, lengths = compute_directions(axes), compute_norms(axes)
    theta = compute_directions(lengths @ compute_unit_vectors(2 * thetas)) / 2
    # The median by length, since a slanted stamp would bias the mean.
    offsets = wrap_orientation(thetas - theta)
    order = np.argsort(offsets)
    theta += offsets[order[np.searchsorted(lengths[order].cumsum(), lengths.sum() / 2)]]
    return float(theta if axes.sum(0) @ compute_unit_vectors(theta) >= 0 else theta + np.pi)


def compute_page_rotation(lines: list[TextInstance]) -> int:
    """Return the clockwise rotation of most of the text: 0, 90, 180 or 270 degrees."""
    theta = compute_page_direction(get_end_quads([line.polygon for line in lines]))
    return round(theta / (np.pi / 2)) % 4 * 90


def fit_page_frame(quads: Array, heights: Array, axes: Array) -> PageFrame:
    """Fit the baselines of a page.

    The first estimate comes from the slope of each line. It is too imprecise to follow a row across
    a wide gap, so expectation-maximization then aligns each line with one in the next column.

    Args:
        quads: The (n, 4, 2) end quads of at least one line, in image coordinates.
        heights: Their (n,) text heights.
        axes: See `PageFrame`.
    """
    quads = quads @ axes
    starts, ends = (quads[:, 0] + quads[:, 3]) / 2, (quads[:, 1] + quads[:, 2]) / 2
    centers, vectors = (starts + ends) / 2, ends - starts
    corners, height = quads.reshape(-1, 2).T.copy(), compute_median(heights)
    low, high = corners.min(1), corners.max(1)
    # A polynomial in y must not change quickly between the rows of a short page.
    frame = PageFrame(axes, (low + high) / 2, np.maximum((high - low) / 2, 8 * height))
    if len(quads) < 4:
        return frame

    start_basis, end_basis, center_basis = frame.compute_basis(np.stack([starts, ends, centers]))
    slope_weights = (abs(vectors[:, 1]) < MAX_SLOPE * abs(vectors[:, 0])) / (SLOPE_NOISE * heights)
    design = (end_basis - start_basis) * slope_weights[:, None]
    targets = vectors[:, 1] * slope_weights
    coefficients, weights = np.zeros(design.shape[1]), np.ones(len(design))
    for _ in range(2):  # Iteratively reweighted least squares with the Cauchy loss.
        precision = np.eye(len(coefficients)) + (design.T * weights) @ design
        coefficients = np.linalg.solve(precision, (weights * targets) @ design)
        weights = 1 / (1 + (design @ coefficients - targets) ** 2 / 4)

    left, right = np.minimum(starts, ends)[:, 0], np.maximum(starts, ends)[:, 0]
    middle = centers[:, 1] - center_basis @ coefficients
    first, second = _find_link_candidates(left, right, middle, heights)
    if len(first) > 2:
        link_heights = (heights[first] + heights[second]) / 2
        design = (center_basis[second] - center_basis[first]) / link_heights[:, None]
        offsets = (middle[second] - middle[first]) / link_heights
        coefficients = coefficients + _align_links(first, second, design, offsets, precision)
    is_flat = np.ptp(center_basis @ coefficients) < FLAT_TOLERANCE * height
    return frame if is_flat else replace(frame, coefficients=coefficients)


def _find_link_candidates(
    left: Array, right: Array, middle: Array, heights: Array
) -> tuple[Array, Array]:
    """Return the index pairs of each line and the lines near its row in the next column."""
    distances = LINK_SEARCH_DISTANCE * np.minimum(heights, 2 * compute_median(heights))
    first, second = find_values_in_ranges(middle, middle - distances, middle + distances)
    is_right = left[second] > right[first] + MIN_LINK_GAP * heights[first]
    first, second = first[is_right], second[is_right]
    column_ends = np.full(len(left), np.inf)
    np.minimum.at(column_ends, first, right[second])
    is_short = right - left < MAX_LINK_LENGTH * heights
    mask = (left[second] < column_ends[first]) & (is_short[first] | is_short[second])
    return first[mask], second[mask]


def _align_links(
    first: Array, second: Array, design: Array, offsets: Array, precision: Array
) -> Array:
    """Return the change of the coefficients that best aligns the candidate links.

    Args:
        first, second: The (m,) line indices of each link.
        design: The (m, k) effect of each coefficient on each link's offset.
        offsets: The (m,) vertical offsets between the linked lines, in text heights.
        precision: The (k, k) inverse covariance of the coefficients.
    """
    # Periodic rows have a local optimum at each shift by one row, so there are several starts.
    unit_shift = np.eye(len(precision))[0] / max(compute_median(design[:, 0]), 1e-6)
    best_score, best_change = -np.inf, 0 * unit_shift
    for shift in 0, -0.6, 0.6:
        change = shift * unit_shift
        for noise in LINK_NOISE_SCHEDULE:
            likelihoods = np.exp(-0.5 * ((offsets - design @ change) / noise) ** 2)
            totals = (
                np.bincount(first, likelihoods)[first],
                np.bincount(second, likelihoods)[second],
            )
            weights = likelihoods / (np.maximum(*totals) + UNLINKED_LIKELIHOOD) / noise**2
            hessian = precision + (design.T * weights) @ design
            change = np.linalg.solve(hessian, (weights * offsets) @ design)
        likelihoods = np.exp(-0.5 * ((offsets - design @ change) / noise) ** 2)
        score = np.log1p(np.bincount(second, likelihoods) / UNLINKED_LIKELIHOOD).sum()
        score -= change @ precision @ change / 2
        if score > best_score:
            best_score, best_change = score, change
        if not shift and abs(design @ change).max() < FLAT_TOLERANCE:
            break
    return best_change
