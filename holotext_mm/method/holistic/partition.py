"""Yao et al.'s graph partition. The functions are named after the terms of Eq. 2 to 5."""

import numpy as np
import scipy

from holotext_mm.method.geometry.eigenvalues import compute_eigenvalues
from holotext_mm.method.geometry.polygons import Array, compute_directions, compute_norms
from holotext_mm.method.grouping.characters import Characters
from holotext_mm.method.maps import Maps

MEAN_EDGE_RANGE = (1.5, 2)  # The bounds of D, in mean nearest-neighbor distances.
EDGE_SAMPLE_COUNT = 5  # Samples of the orientation map along an edge.


def spatial_similarity(chars: Characters, edges: Array, clamp_mean_edge: bool = True) -> Array:
    """Compute Eq. 3, in which D is the mean edge length of the clique.

    Args:
        chars: The character candidates.
        edges: (m, 2) Delaunay edges.
        clamp_mean_edge: Whether D is clamped to MEAN_EDGE_RANGE. Otherwise the long edges of thin
            triangles make the weight of a link depend on the length of its line.

    Returns:
        (m,) similarities from 0 to 1.
    """
    length = compute_norms(chars.center[edges[:, 0]] - chars.center[edges[:, 1]])
    edge_clique = chars.region[edges[:, 0]]
    mean_edge = np.bincount(edge_clique, length)[edge_clique]
    mean_edge = mean_edge / np.bincount(edge_clique)[edge_clique]
    if clamp_mean_edge:
        nearest_distance = np.full(len(chars), np.inf)
        np.minimum.at(nearest_distance, edges, length[:, None])
        has_edge = np.isfinite(nearest_distance)
        char_clique = chars.region[has_edge]
        distance_sum = np.bincount(char_clique, nearest_distance[has_edge])[edge_clique]
        char_pitch = distance_sum / np.bincount(char_clique)[edge_clique]
        min_factor, max_factor = MEAN_EDGE_RANGE
        mean_edge = mean_edge.clip(min_factor * char_pitch, max_factor * char_pitch)
    return np.exp(-(length**2) / (2 * mean_edge**2 + 1e-9))


def orientation_similarity(
    chars: Characters, edges: Array, maps: Maps, circular_mean: bool = True
) -> Array:
    """Compute Eq. 4, in which psi is the mean predicted orientation along the edge.

    Args:
        chars: The character candidates.
        edges: (m, 2) Delaunay edges.
        maps: Maps with the layers `region`, `cos` and `sin`.
        circular_mean: Whether psi is a circular mean, weighted by the region probability, instead
            of the arithmetic mean of angles in [-pi/2, pi/2].

    Returns:
        (m,) similarities from 0 to 1.
    """
    start, end = chars.center[edges[:, 0]], chars.center[edges[:, 1]]
    points = np.linspace(start, end, EDGE_SAMPLE_COUNT)
    doubled_angle = maps.sample_doubled_angle(points)
    if circular_mean:
        weights = maps.sample_layer("region", points)[..., None]
        psi = compute_directions((doubled_angle * weights).sum(0)) / 2
    else:
        psi = compute_directions(doubled_angle).mean(0) / 2
    return np.abs(np.cos(compute_directions(end - start) - psi))


def similarity(spatial: Array, orientation: Array) -> Array:
    """Compute Eq. 2, the harmonic mean of the two (m,) similarities."""
    return 2 * spatial * orientation / (spatial + orientation + 1e-9)


def straightness(sums: list[float], floor: float) -> float:
    """Compute one term of Eq. 5: the eigenvalue ratio of a cluster's covariance matrix.

    Args:
        sums: The sums of 1, x, y, x * x, y * y, x * y and size over the cluster's characters.
        floor: The lower bound of the smaller eigenvalue's square root, in character sizes.
    """
    count, sum_x, sum_y, sum_xx, sum_yy, sum_xy, sum_size = sums
    xx = (sum_xx - sum_x * sum_x / count) / count
    yy = (sum_yy - sum_y * sum_y / count) / count
    xy = (sum_xy - sum_x * sum_y / count) / count
    major, minor = compute_eigenvalues(xx, yy, xy)
    return major / max(minor, (floor * sum_size / count) ** 2)


def partition(chars: Characters, tree: Array, weights: Array, tau: float, floor: float) -> Array:
    """Maximize Eq. 5 greedily: keep an edge if merging its two clusters does not lower the sum.

    Args:
        chars: The character candidates.
        tree: (m, 2) spanning tree edges, by decreasing weight.
        weights: (m,) their weights.
        tau: Edges with a higher weight are always kept.
        floor: See `straightness`.

    Returns:
        (m,) boolean mask of the kept edges.
    """
    x, y = chars.center.T
    # The entry of each cluster's root holds the argument of `straightness`.
    sums = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y, chars.size]).tolist()
    clusters = scipy.cluster.hierarchy.DisjointSet(range(len(chars)))
    is_kept = np.zeros(len(tree), bool)
    for index, ((first, second), weight) in enumerate(zip(tree.tolist(), weights.tolist())):
        first_sums, second_sums = sums[clusters[first]], sums[clusters[second]]
        merged_sums = [a + b for a, b in zip(first_sums, second_sums)]
        if weight > tau or straightness(merged_sums, floor) >= (
            straightness(first_sums, floor) + straightness(second_sums, floor)
        ):
            clusters.merge(first, second)
            sums[clusters[first]] = merged_sums
            is_kept[index] = True
    return is_kept
