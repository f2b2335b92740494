"""Statistics of character candidates, and of the groups that line formation builds from them."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.grouping.characters import Characters

MIN_AXIS_ELONGATION = 0.78  # That of a rectangle near 3:1, whose principal axis is reliable.


def compute_weighted_means(
    values: Array, group: Array, weights: Array, group_count: int = 0
) -> Array:
    """Return the (g, k) weighted means of (n, k) `values`. `group` need not be sorted."""
    total_weight = np.bincount(group, weights, group_count) + 1e-12
    return np.column_stack(
        [np.bincount(group, weights * column, group_count) / total_weight for column in values.T]
    )


def compute_areas(chars: Characters) -> Array:
    """Return the (n,) areas of the rectangles with the candidates' moments, in pixels."""
    xx, yy, xy = chars.moments.T
    return 12 * np.sqrt(np.maximum(xx * yy - xy**2, 1e-2))


def compute_elongations(chars: Characters) -> Array:
    """Return (n, 2) vectors at twice the principal axis's angle.

    Their length is 0 for a square and 1 for a line segment.
    """
    xx, yy, xy = chars.moments.T
    return np.column_stack([xx - yy, 2 * xy]) / (xx + yy)[:, None]


def pool_characters(chars: Characters, group: Array) -> Characters:
    """Return one candidate per group, with the area-weighted moments of its members."""
    area = compute_areas(chars)
    center = compute_weighted_means(chars.center, group, area)
    x, y = (chars.center - center[group]).T
    moments_about_center = chars.moments + np.column_stack([x * x, y * y, x * y])
    return Characters(
        center=center,
        moments=compute_weighted_means(moments_about_center, group, area),
        region=chars.region[np.unique(group, return_index=True)[1]],
        score=compute_weighted_means(chars.score[:, None], group, area)[:, 0],
        doubled_angle=compute_weighted_means(chars.doubled_angle, group, area),
    )
