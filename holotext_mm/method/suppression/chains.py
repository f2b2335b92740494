"""Wang et al.'s text chains: connected groups of character candidates, each with a fitted line."""

from dataclasses import dataclass

import numpy as np

from holotext_mm.method.geometry.fitting import project_points
from holotext_mm.method.geometry.polygons import Array, compute_directions, compute_unit_vectors
from holotext_mm.method.geometry.rasterization import sample_nearest
from holotext_mm.method.grouping.characters import Characters
from holotext_mm.method.grouping.graph import label_components
from holotext_mm.method.maps import Maps
from holotext_mm.method.suppression.pooling import (
    MIN_AXIS_ELONGATION,
    compute_areas,
    compute_elongations,
    compute_weighted_means,
    pool_characters,
)

MIN_LINE_MEMBERS = 3  # An elongated chain of this many candidates is a line, not a fragment.


@dataclass
class Chains:
    """The c chains of n candidates.

    Attributes:
        chain_index: (n,) the chain of each candidate.
        member_count: (c,) number of candidates.
        center: (c, 2) in pixels.
        theta: (c,) direction of the fitted line in radians: the chain's principal axis if it is
            elongated, otherwise its region's main direction.
        is_elongated: (c,) whether the chain is elongated along the main direction.
        height: (c,) extent across the fitted line, in pixels.
        gray_level: (c,) mean intensity, from 0 to 255.
        area_rank: (c,) unique rank by area; 0 for the smallest chain.
    """

    chain_index: Array
    member_count: Array
    center: Array
    theta: Array
    is_elongated: Array
    height: Array
    gray_level: Array
    area_rank: Array


def compute_gray_levels(chars: Characters, maps: Maps) -> Array:
    """Return each candidate's mean intensity from 0 to 255, over its ink if `maps` has strokes."""
    steps = np.linspace(-0.4, 0.4, 7)  # In widths and heights of the candidate.
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 1, 2)
    points = chars.center + grid * np.sqrt(12 * chars.moments[:, :2])
    gray = sample_nearest(maps.image.transpose(2, 0, 1), points).mean(0)
    is_ink = maps.sample_layer("strokes", points) > 0.5 if "strokes" in maps else np.ones_like(gray)
    return np.average(gray, axis=0, weights=is_ink + 1e-3)


def measure_chains(chars: Characters, links: Array, main_theta: Array, gray_level: Array) -> Chains:
    """Measure the connected components of the linked candidates.

    Args:
        chars: The n candidates.
        links: (m, 2) candidate indices.
        main_theta: (n,) main direction of each candidate's region, in radians.
        gray_level: (n,) intensity of each candidate.
    """
    chain_index, area = label_components(links, len(chars)), compute_areas(chars)
    pooled = pool_characters(chars, chain_index)
    _, first_member, member_count = np.unique(chain_index, return_index=True, return_counts=True)
    region_theta = main_theta[first_member]
    elongation = compute_elongations(pooled)
    elongation_along_main = (elongation * compute_unit_vectors(2 * region_theta)).sum(1)
    is_elongated = elongation_along_main > MIN_AXIS_ELONGATION
    theta = np.where(is_elongated, compute_directions(elongation) / 2, region_theta)
    return Chains(
        chain_index=chain_index,
        member_count=member_count,
        center=pooled.center,
        theta=theta,
        is_elongated=is_elongated,
        height=pooled.compute_extent(theta + np.pi / 2),
        gray_level=compute_weighted_means(gray_level[:, None], chain_index, area)[:, 0],
        area_rank=np.argsort(np.argsort(np.bincount(chain_index, area))),
    )


def compute_line_offsets(chains: Chains, smaller: Array, larger: Array) -> Array:
    """Return the distance of each `smaller` chain from its `larger` chain's line, in heights."""
    center_offsets = chains.center[smaller] - chains.center[larger]
    distance = np.abs(project_points(center_offsets, larger, chains.theta)[:, 1])
    heights = chains.height[[smaller, larger]]
    # A fragment may lie anywhere within a line, whereas a line must be collinear with the other.
    is_line = (chains.is_elongated & (chains.member_count >= MIN_LINE_MEMBERS))[smaller]
    return distance / np.where(is_line, heights.min(0), heights.max(0))
