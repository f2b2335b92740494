"""Wang et al.'s text line formation."""

from dataclasses import dataclass, replace

import numpy as np

from holotext_mm.method.geometry.fitting import compute_extents, project_points
from holotext_mm.method.geometry.groups import find_group_starts
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    compute_norms,
    compute_unit_vectors,
    wrap_orientation,
)
from holotext_mm.method.grouping.characters import Characters, compute_rectangle_moments
from holotext_mm.method.grouping.decoder import CharacterGrouping, Graph
from holotext_mm.method.grouping.graph import label_components, maximum_spanning_tree
from holotext_mm.method.maps import Maps
from holotext_mm.method.suppression.chains import (
    Chains,
    compute_gray_levels,
    compute_line_offsets,
    measure_chains,
)
from holotext_mm.method.suppression.pooling import (
    MIN_AXIS_ELONGATION,
    compute_areas,
    compute_elongations,
    compute_weighted_means,
    pool_characters,
)
from holotext_mm.method.validation import check_boolean, check_choice, check_range

LARGE_REGION_CHARS = 100  # With more candidates, their votes outweigh the region's shape.
DIRECTION_BIN_COUNT = 18  # Histogram bins over 180 degrees.


def _compute_edge_vectors(chars: Characters, edges: Array) -> Array:
    return chars.center[edges[:, 1]] - chars.center[edges[:, 0]]


def main_directions(chars: Characters, tree: Array, weights: Array) -> Array:
    """Estimate each region's direction from its tree edges, shape and predicted orientation.

    Args:
        chars: The n candidates.
        tree: (m, 2) spanning tree edges.
        weights: (m,) their weights.

    Returns:
        (n,) direction of each candidate's region, in radians.
    """
    # Each vote is a vector at twice its angle, so that opposite directions agree.
    region = np.unique(chars.region, return_inverse=True)[1]
    pooled, area = pool_characters(chars, region), compute_areas(chars)
    edge_votes = compute_unit_vectors(2 * compute_directions(_compute_edge_vectors(chars, tree)))
    edge_weights = weights * area[tree].min(1)
    vote = compute_weighted_means(edge_votes, region[tree[:, 0]], edge_weights, len(pooled))

    # Small characters merge into words, whose nearest neighbors lie in the next line.
    char_elongation = compute_elongations(chars)
    is_word = compute_norms(char_elongation) > MIN_AXIS_ELONGATION
    vote += 2 * compute_weighted_means(char_elongation * is_word[:, None], region, area)

    # The lines of a tall column of text run across the region's principal axis.
    vote *= np.sqrt(np.bincount(region) / LARGE_REGION_CHARS).clip(1)[:, None]
    region_elongation = compute_elongations(pooled)
    vote += region_elongation + pooled.doubled_angle

    # An elongated region gives the angle more accurately than short edges do.
    is_elongated = compute_norms(region_elongation) > MIN_AXIS_ELONGATION
    use_axis = is_elongated & ((vote * region_elongation).sum(1) > 0)
    return (compute_directions(np.where(use_axis[:, None], region_elongation, vote)) / 2)[region]


def find_modal_directions(chars: Characters, tree: Array) -> Array:
    """Like `main_directions`, from the mean of the fullest bin of a histogram of tree edges."""
    region = np.unique(chars.region, return_inverse=True)[1]
    edge_region = region[tree[:, 0]]
    edge_theta = compute_directions(_compute_edge_vectors(chars, tree))
    edge_bin = np.rint(edge_theta / np.pi * DIRECTION_BIN_COUNT).astype(int) % DIRECTION_BIN_COUNT
    histogram = np.zeros((region.max() + 1, DIRECTION_BIN_COUNT), int)
    np.add.at(histogram, (edge_region, edge_bin), 1)
    in_modal_bin = edge_bin == histogram.argmax(1)[edge_region]
    votes = compute_unit_vectors(2 * edge_theta)
    mean_vote = compute_weighted_means(votes, edge_region, in_modal_bin, len(histogram))
    return (compute_directions(mean_vote) / 2)[region]


def _compute_edge_weights(chars: Characters, edges: Array) -> Array:
    """Return weights that approach 1 between nearby candidates of equal size."""
    distance = compute_norms(_compute_edge_vectors(chars, edges))
    size = chars.size[edges]
    return size.min(1) / size.max(1) * np.exp(-distance / size.mean(1))


@dataclass
class LineFormation(CharacterGrouping):
    """Wang et al.'s decoder: Delaunay graph, spanning tree, cuts by main direction, relinking.

    It also takes the options of CharacterGrouping.

    Args:
        max_turn: The maximum angle in degrees between a spanning tree edge and the region's main
            direction. Other edges are cut, which splits the tree into chains of candidates.
        band: The maximum distance, in text heights, from the line fitted to a larger chain at which
            a chain is relinked to it.
        max_shade: A single candidate is relinked only if its gray level differs from the chain's
            by less than this, on a scale of 0 to 255.
        min_share: Lines with less than this fraction of the area of their region's largest line
            are dropped. 0 keeps all lines, as the paper does.
        margin: The padding above and below the strokes, in text heights, because ground-truth boxes
            include some background.
        main_direction: How a region's direction is estimated. "combined" uses the tree edges, the
            shapes of the region and its candidates, and any orientation map. "edge_histogram"
            counts the tree edges alone, as the paper does.
        cut_offset_edges: Whether a tree edge is also cut if its ends are `band` candidate heights
            apart across the main direction. The paper tests only the angle.
        relink_chains: Whether chains of several candidates are relinked too. The paper relinks
            only single candidates.
        merge_stacked_chars: Whether candidates that overlap along their line, such as the
            components of a Chinese character, become one character. The paper does not merge them.
    """

    max_turn: float = 20.0
    band: float = 0.55
    max_shade: float = 80.0
    min_share: float = 0.12
    margin: float = 0.1
    main_direction: str = "combined"
    cut_offset_edges: bool = True
    relink_chains: bool = True
    merge_stacked_chars: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self, "max_turn", high=90)
        check_range(self, "min_share", high=1)
        check_range(self, "band", "max_shade", "margin")
        check_choice(self, "main_direction", ("combined", "edge_histogram"))
        check_boolean(self, "cut_offset_edges", "relink_chains", "merge_stacked_chars")

    def link(self, chars: Characters, maps: Maps) -> Graph:
        """Build the character graph, cut its spanning tree into chains, and relink the chains."""
        edges = self.triangulate_characters(chars)
        if not len(edges):
            return Graph(chars, edges, np.zeros(0, int), np.zeros(0, int))
        weights = _compute_edge_weights(chars, edges)
        tree = maximum_spanning_tree(edges, weights, len(chars))
        if self.main_direction == "combined":
            main_theta = main_directions(chars, edges[tree], weights[tree])
        else:
            main_theta = find_modal_directions(chars, edges[tree])
        kept = tree[self._find_aligned_edges(chars, edges[tree], main_theta)]
        gray_level = compute_gray_levels(chars, maps)
        while True:
            chains = measure_chains(chars, edges[kept], main_theta, gray_level)
            new_links = self._find_relinking_edges(chains, edges)
            if not len(new_links):
                return Graph(chars, edges, tree, kept)
            kept = np.append(kept, new_links)

    def select_links(self, graph: Graph) -> tuple[Characters, Array]:
        """Drop small lines, merge stacked candidates, and link each line's characters in order."""
        chars = graph.chars
        if not len(chars):
            return super().select_links(graph)
        line = label_components(graph.edges[graph.kept], len(chars))
        pooled = pool_characters(chars, line)
        line_theta = compute_directions(compute_elongations(pooled) + pooled.doubled_angle) / 2
        line_area = np.bincount(line, compute_areas(chars))
        is_kept = self._find_large_lines(line_area, pooled.region)[line]
        chars, line = chars[is_kept], line[is_kept]

        order, starts_stack = _find_stacks(chars, line, line_theta)
        if not self.merge_stacked_chars:
            starts_stack[:] = True
        stack, stack_line = starts_stack.cumsum() - 1, line[order][starts_stack]
        merged_chars = _merge_stacks(chars[order], stack, line_theta[stack_line], self.margin)
        has_successor = np.flatnonzero(np.diff(stack_line) == 0)
        return merged_chars, np.column_stack([has_successor, has_successor + 1])

    def _find_aligned_edges(self, chars: Characters, edges: Array, main_theta: Array) -> Array:
        """Return a mask of the edges that follow the main direction."""
        vectors = _compute_edge_vectors(chars, edges)
        deviation = wrap_orientation(compute_directions(vectors) - main_theta[edges[:, 0]])
        is_aligned = np.abs(deviation) < np.radians(self.max_turn)
        if self.cut_offset_edges:
            offset = compute_norms(vectors) * np.abs(np.sin(deviation))
            min_height = chars.compute_extent(main_theta + np.pi / 2)[edges].min(1)
            is_aligned &= offset < self.band * min_height
        return is_aligned

    def _find_relinking_edges(self, chains: Chains, edges: Array) -> Array:
        """Return, for each chain that can join a larger one, the index of the best edge to it."""
        edge_chains = chains.chain_index[edges]
        crossing = np.flatnonzero(edge_chains[:, 0] != edge_chains[:, 1])
        first, second = edge_chains[crossing].T
        is_first_smaller = chains.area_rank[first] < chains.area_rank[second]
        smaller, larger = np.where(is_first_smaller, [first, second], [second, first])

        offset = compute_line_offsets(chains, smaller, larger)
        gray_difference = np.abs(chains.gray_level[smaller] - chains.gray_level[larger])
        is_single = chains.member_count[smaller] == 1
        is_eligible = np.where(is_single, gray_difference < self.max_shade, self.relink_chains)
        allowed = np.flatnonzero((offset < self.band) & is_eligible)
        allowed = allowed[np.lexsort((offset[allowed], smaller[allowed]))]  # By chain, then offset.
        return crossing[allowed[find_group_starts(smaller[allowed])]]

    def _find_large_lines(self, area: Array, region: Array) -> Array:
        """Return a mask of the lines that reach `min_share` of their region's largest area."""
        max_area = np.zeros(region.max() + 1)
        np.maximum.at(max_area, region, area)
        return area >= self.min_share * max_area[region]


def _find_stacks(chars: Characters, line: Array, line_theta: Array) -> tuple[Array, Array]:
    """Find the stacks: runs of candidates whose intervals along their line overlap.

    Returns the order that sorts the candidates along their lines and, in that order, a mask of
    each stack's first candidate.
    """
    position = project_points(chars.center, line, line_theta)[:, 0]
    half_length = chars.compute_extent(line_theta[line]) / 2
    # Offset the lines, so that they occupy disjoint intervals of one axis.
    position += line * (np.ptp(position) + 4 * half_length.max())
    start, end = position - half_length, position + half_length
    order = np.argsort(start)
    running_end = np.maximum.accumulate(end[order])
    return order, np.append(True, start[order][1:] > running_end[:-1])


def _merge_stacks(chars: Characters, stack: Array, theta: Array, margin: float) -> Characters:
    """Return the rectangle along `theta` around each stack, padded by `margin` heights."""
    char_theta = theta[stack]
    length, height = chars.compute_extent(char_theta), chars.compute_extent(char_theta + np.pi / 2)
    corners = build_rectangles(chars.center, char_theta, length, height).reshape(-1, 2)
    center, size = compute_extents(corners, stack.repeat(4), theta)
    return replace(
        pool_characters(chars, stack),
        center=center,
        moments=compute_rectangle_moments(theta, size[:, 0], size[:, 1] * (1 + 2 * margin)),
        doubled_angle=compute_unit_vectors(2 * theta),
    )
