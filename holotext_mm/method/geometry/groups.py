"""Vectorized operations on ragged data, stored as flat values and a sorted `group` index array."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array


def build_ragged_range(counts: Array) -> tuple[Array, Array]:
    """Return the group index and the index within the group, for groups of the given sizes.

    For example, counts [2, 3] give [0, 0, 1, 1, 1] and [0, 1, 0, 1, 2].
    """
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (counts.cumsum() - counts)[group]


def find_group_starts(group: Array) -> Array:
    """Return the index of the first element of each group in the sorted array `group`."""
    is_start = np.ones(len(group), bool)
    is_start[1:] = group[1:] != group[:-1]
    return is_start.nonzero()[0]


def compute_group_means(values: Array, group: Array) -> Array:
    """Average (n, ...) values per group. `group` is (n,), sorted, and skips no index."""
    bounds = group.searchsorted(np.arange(group[-1] + 2 if len(group) else 1))
    sums = np.add.reduceat(values, bounds[:-1], dtype=np.float64)
    return (sums.T / (bounds[1:] - bounds[:-1])).T
