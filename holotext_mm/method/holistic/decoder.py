"""Yao et al.'s detection formation, from the three predicted maps to words and lines."""

from dataclasses import dataclass

import numpy as np

from holotext_mm.method.grouping.characters import Characters
from holotext_mm.method.grouping.decoder import CharacterGrouping, Graph
from holotext_mm.method.grouping.graph import maximum_spanning_tree
from holotext_mm.method.holistic.partition import (
    orientation_similarity,
    partition,
    similarity,
    spatial_similarity,
)
from holotext_mm.method.maps import Maps
from holotext_mm.method.validation import check_boolean, check_positive, check_range


@dataclass
class GraphPartition(CharacterGrouping):
    """Yao et al.'s decoder: Delaunay graph, weights of Eq. 2 to 4, spanning tree, cuts by Eq. 5.

    It also takes the options of CharacterGrouping.

    Args:
        use_orientation: Whether the orientation map weights the edges. If False, or without that
            map, the orientation similarity (Eq. 4) is 1 for every edge.
        tau: Spanning tree edges whose weight (the similarity of Eq. 2) exceeds this are never cut,
            which keeps curved text in one instance. 1 disables the rule.
        min_weight: Edges whose weight is below this are always cut. The straightness score (Eq. 5)
            alone would link any two isolated characters.
        eigen_floor: The straightness score (Eq. 5) divides by the smaller covariance eigenvalue of
            the character centers, which is 0 if they are collinear. This is the lower bound of that
            eigenvalue's square root, in character sizes.
        clamp_mean_edge: Whether D of Eq. 3, the mean edge length, is clamped to 1.5 to 2 times the
            mean nearest-neighbor distance. The paper does not clamp it.
        circular_orientation_mean: Whether the mean predicted orientation between two characters
            (psi of Eq. 4) is a circular mean, weighted by the region probability. If False it is
            the paper's arithmetic mean, which fails on vertical text.
    """

    use_orientation: bool = True
    tau: float = 0.8
    min_weight: float = 0.05
    eigen_floor: float = 0.1
    clamp_mean_edge: bool = True
    circular_orientation_mean: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self, "tau", "min_weight", high=1)
        check_positive(self, "eigen_floor")
        check_boolean(self, "use_orientation", "clamp_mean_edge", "circular_orientation_mean")

    def link(self, chars: Characters, maps: Maps) -> Graph:
        """Build the character graph, and partition its maximum spanning tree into lines."""
        edges = self.triangulate_characters(chars)
        orientation = np.ones(len(edges))
        if self.use_orientation and "cos" in maps:
            orientation = orientation_similarity(chars, edges, maps, self.circular_orientation_mean)
        weights = similarity(spatial_similarity(chars, edges, self.clamp_mean_edge), orientation)
        tree = maximum_spanning_tree(edges, weights, len(chars))
        eligible = tree[weights[tree] >= self.min_weight]
        is_kept = partition(chars, edges[eligible], weights[eligible], self.tau, self.eigen_floor)
        return Graph(chars, edges, tree, eligible[is_kept])
