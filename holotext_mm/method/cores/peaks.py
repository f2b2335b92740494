"""Character segmentation from the peaks of the character heatmap along each word."""

from itertools import pairwise

import numpy as np

from holotext_mm.method.geometry.polygons import (
    Array,
    compute_norms,
    compute_quad_axes,
    get_end_quads,
    interpolate_point_pairs,
    measure_polygon,
)
from holotext_mm.method.geometry.rasterization import sample_bilinear

SAMPLES_PER_HEIGHT = 14
MIN_SAMPLE_SPACING = 0.5  # Map cells.
SAMPLE_ROWS = (0.35, 0.65)  # The profile averages the heatmap at these fractions of the height.
# The minimum peak prominence is interpolated between these text heights, in map cells. The heatmap
# has a low amplitude on small text, and on large text the strokes of one letter add ripple to it.
PROMINENCE_HEIGHTS = (7, 17)
MIN_PROMINENCES = (0.01, 0.15)
END_MARGIN = 0.28  # Text heights. A minimum this close to a word's end lies in its margin.


def find_char_cuts(char_map: Array, polygons: list[Array], stride: int = 1) -> list[Array]:
    """Find the character boundaries of words, at the minima between heatmap peaks.

    Args:
        char_map: The (H, W) character heatmap.
        polygons: The text polygons of the words, in image coordinates.
        stride: Image pixels per cell of `char_map`.

    Returns:
        For each word, the increasing fractions of its length that bound its characters, including
        0 and 1.
    """
    if not polygons:
        return []
    quads = get_end_quads(polygons) / stride
    lengths = compute_norms(compute_quad_axes(quads))
    curved_indices = [index for index, polygon in enumerate(polygons) if len(polygon) > 4]
    for index in curved_indices:
        lengths[index] = measure_polygon(polygons[index])[0] / stride
    heights = compute_norms(quads[:, 3] - quads[:, 0])

    # The samples of all words are concatenated. Those of word i are bounds[i]:bounds[i + 1].
    spacings = np.maximum(heights / SAMPLES_PER_HEIGHT, MIN_SAMPLE_SPACING)
    sample_counts = np.ceil(lengths / spacings).astype(int) + 1
    bounds = np.append(0, sample_counts.cumsum())
    fractions = np.arange(0.5, bounds[-1]) - bounds[:-1].repeat(sample_counts)
    fractions = (fractions / sample_counts.repeat(sample_counts)).astype(np.float32)

    # NumPy is fastest along the last axis, so `points` is (x or y, sample row, sample).
    corners = quads.T.astype(np.float32)[:, :, None]
    rows = np.array(SAMPLE_ROWS, np.float32)[:, None]
    starts = corners[:, 0] + rows * (corners[:, 3] - corners[:, 0])
    axes = corners[:, 1] + rows * (corners[:, 2] - corners[:, 1]) - starts
    points = starts.repeat(sample_counts, 2) + fractions * axes.repeat(sample_counts, 2)
    for index in curved_indices:
        span = slice(bounds[index], bounds[index + 1])
        top, bottom = interpolate_point_pairs(polygons[index] / stride, fractions[span])
        points[..., span] = top.T[:, None] + rows * (bottom - top).T[:, None]
    profile = sample_bilinear(char_map, points.reshape(2, -1).T).reshape(len(rows), -1).mean(0)

    # Only local extrema and the ends of a word can be peaks or minima, so the loop skips the rest.
    is_extremum, slopes = np.ones(len(profile), bool), np.diff(profile)
    is_extremum[1:-1] = slopes[:-1] * slopes[1:] <= 0
    is_extremum[bounds[:-1]] = is_extremum[bounds[1:] - 1] = True
    indices = is_extremum.nonzero()[0]
    extrema = list(zip(fractions[indices].tolist(), profile[indices].tolist()))
    extremum_bounds = indices.searchsorted(bounds).tolist()
    extrema_per_word = (extrema[start:stop] for start, stop in pairwise(extremum_bounds))
    prominences = np.interp(heights, PROMINENCE_HEIGHTS, MIN_PROMINENCES)
    end_margins = END_MARGIN * heights / (lengths + 1e-6)
    return list(map(_find_minima, extrema_per_word, prominences.tolist(), end_margins.tolist()))


def _find_minima(
    profile: list[tuple[float, float]], min_prominence: float, end_margin: float
) -> Array:
    """Return 0, the position of the minimum between each two peaks, and 1.

    `profile` holds (position, value) pairs. Minima within `end_margin` of 0 or 1 are skipped.
    """
    cuts, is_rising = [], True
    extreme_position, extreme_value = profile[0]
    for position, value in profile:
        change = value - extreme_value if is_rising else extreme_value - value
        if change > 0:
            extreme_position, extreme_value = position, value
        elif change < -min_prominence:
            if not is_rising and end_margin < extreme_position < 1 - end_margin:
                cuts.append(extreme_position)
            is_rising = not is_rising
            extreme_position, extreme_value = position, value
    return np.array([0.0, *cuts, 1.0])
