"""The decoding steps that both papers share. Each paper supplies its own character linking."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from holotext_mm.method.geometry.fitting import compute_principal_axes
from holotext_mm.method.geometry.polygons import (
    Array,
    build_rectangles,
    compute_directions,
    wrap_orientation,
)
from holotext_mm.method.geometry.rasterization import (
    compute_pixel_centers,
    find_components,
    sample_nearest,
)
from holotext_mm.method.grouping.characters import (
    Characters,
    adaptive_threshold,
    convert_to_circles,
    find_characters,
    measure_components,
)
from holotext_mm.method.grouping.graph import delaunay_edges, triangulate_each_clique
from holotext_mm.method.grouping.kernels import unclip_regions
from holotext_mm.method.grouping.regions import fit_to_regions
from holotext_mm.method.grouping.words import build_layout
from holotext_mm.method.maps import Maps
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.method.validation import (
    check_boolean,
    check_integer,
    check_positive,
    check_range,
)

MIN_AXIS_VARIANCE_RATIO = 2  # A region that is more elongated runs along its principal axis.


@dataclass
class Graph:
    """The character graph.

    Attributes:
        chars: The nodes.
        edges: (m, 2) character indices of the Delaunay edges.
        tree: Indices into `edges` of the maximum spanning tree.
        kept: Indices into `edges` of the edges that link the characters of a line.
    """

    chars: Characters
    edges: Array
    tree: Array
    kept: Array


@dataclass
class CharacterGrouping:
    """Base class of both papers' decoders: call it on maps to get words and lines.

    Subclasses implement `link`.

    Args:
        region_thr: The binarization threshold of the region probability map.
        char_thr: The binarization threshold of the character probability map.
        peak_ratio: A character pixel must also reach this fraction of the maximum probability
            within 4 pixels, which separates adjacent peaks. With 0, only `char_thr` applies.
        min_region: The minimum area of a region, in pixels.
        min_char: The minimum area of a half-size character candidate, in pixels.
        use_chars: Whether characters are detected and linked. If False, each region is one
            instance, and `bare_regions` is ignored.
        bare_regions: Whether to keep a region without characters as an instance. After
            `BackgroundSuppression`, False rejects the regions that contain no strokes.
        word_gap: A word ends at a gap that exceeds its line's median gap by this many text heights.
        word_dip: The weight of the region map in word splitting. Before `word_gap` is applied, a
            gap is widened by this many text heights for each unit by which the region logit drops
            in it. 0 disables it.
        min_score: The minimum score of an instance, from 0 to 1.
        grow: The factor by which the height of words and lines is multiplied.
        short_doubt: A score penalty for short instances, which are more often false positives.
            The score of n characters is their mean region probability to the power of
            1 + short_doubt / n. A region without characters has n = 1.
        bridge: For lines, regions up to this many pixels apart are treated as one region.
        unclip_ratio: If above 0, the region map is treated as shrunk text kernels, which are first
            expanded by this ratio as in DBNet.
        outline_thr: If above 0, each straight box is refitted to the pixels around its characters
            whose region probability exceeds this threshold.
        assemble_lines: Whether, after the scales are fused, each line is expanded to enclose its
            words, and words are given the direction of their line. Neither paper does this.
        split_merged_chars: Whether a character candidate over twice as long as high, along the
            predicted orientation, is split into cells. Neither paper does this.
        circular_chars: Whether a character has one radius, as in Yao et al., instead of a size
            for each direction.
        shared_triangulation: Whether all regions are triangulated in one call, which is faster and
            omits some long edges of the convex hull. If False, each region is triangulated alone.
    """

    region_thr: float = 0.5
    char_thr: float = 0.3
    peak_ratio: float = 0.7
    min_region: int = 30
    min_char: int = 5
    use_chars: bool = True
    bare_regions: bool = True
    word_gap: float = 0.15
    word_dip: float = 0.0
    min_score: float = 0.5
    grow: float = 1.0
    short_doubt: float = 0.0
    bridge: int = 0
    unclip_ratio: float = 0.0
    outline_thr: float = 0.0
    assemble_lines: bool = True
    split_merged_chars: bool = True
    circular_chars: bool = False
    shared_triangulation: bool = True

    def __post_init__(self) -> None:
        check_range(self, "region_thr", "char_thr", "outline_thr", high=1)
        check_range(self, "peak_ratio", "min_score", high=1)
        check_range(self, "min_region", "min_char", "word_gap", "word_dip", "short_doubt")
        check_range(self, "unclip_ratio")
        check_positive(self, "grow")
        check_integer(self, "bridge")
        check_boolean(self, "use_chars", "bare_regions", "assemble_lines")
        check_boolean(self, "split_merged_chars", "circular_chars", "shared_triangulation")

    def __call__(self, maps: Maps) -> Layout:
        """Decode the maps of one scale into words and lines, in pixels of `maps.image`."""
        maps = unclip_regions(maps, self.region_thr, self.unclip_ratio)
        chars, region_instances = self.candidates(maps)
        layout = self._group_characters(chars, maps)
        bridged_chars = self.bridge_regions(chars, maps)
        if bridged_chars is not chars:  # Only lines are bridged: a word ends with its region.
            layout.lines = self._group_characters(bridged_chars, maps).lines
        words = self._refit_boxes(layout.words + region_instances, maps)
        lines = self._refit_boxes(layout.lines + region_instances, maps)
        return Layout(self._filter_by_score(words), self._filter_by_score(lines))

    def candidates(self, maps: Maps) -> tuple[Characters, list[TextInstance]]:
        """Return the character candidates, and an instance for each region that has none."""
        region_probability = maps.upsample_layer("region")
        region_mask = adaptive_threshold(region_probability, self.region_thr, self.peak_ratio)
        region, pixels = find_components(region_mask, max(self.min_region, 1))
        region_indices = np.full(region_mask.shape, -1, np.int32)
        region_indices.ravel()[pixels] = region

        char_mask = np.zeros_like(region_mask)
        if self.use_chars and "char" in maps:
            char_probability = maps.upsample_layer("char")
            if "word" in maps:  # A CoreHead's characters have full height, its word kernels half.
                char_probability = np.minimum(char_probability, maps.upsample_layer("word"))
            char_mask = adaptive_threshold(char_probability, self.char_thr, self.peak_ratio)
        chars = find_characters(
            maps, char_mask, region_indices, self.min_char, self.split_merged_chars
        )
        if self.circular_chars:
            chars = convert_to_circles(chars)
        if self.use_chars and not self.bare_regions:
            return chars, []

        has_no_chars = ~np.isin(region, chars.region)
        group = np.unique(region[has_no_chars], return_inverse=True)[1]
        points = compute_pixel_centers(pixels[has_no_chars], region_mask.shape[1])
        return chars, _build_region_instances(maps, points, group)

    def link(self, chars: Characters, maps: Maps) -> Graph:
        """Build the character graph, and select the edges that form lines."""
        raise NotImplementedError

    def triangulate_characters(self, chars: Characters) -> Array:
        """Return the (m, 2) Delaunay edges between the characters of each region."""
        if self.shared_triangulation:
            return delaunay_edges(chars.center, chars.region)
        return triangulate_each_clique(chars.center, chars.region)

    def select_links(self, graph: Graph) -> tuple[Characters, Array]:
        """Return the characters and the (m, 2) links from which lines are built."""
        return graph.chars, graph.edges[graph.kept]

    def bridge_regions(self, chars: Characters, maps: Maps) -> Characters:
        """Merge regions up to `bridge` pixels apart. Return `chars` itself if nothing changes."""
        if not self.bridge:
            return chars
        mask = (maps.upsample_layer("region") > self.region_thr).view(np.uint8)
        dilated_mask = cv2.dilate(mask, np.ones((self.bridge + 1,) * 2))
        clique = sample_nearest(cv2.connectedComponents(dilated_mask)[1], chars.center)
        pair_count = len(set(zip(chars.region, clique)))
        if pair_count == len(set(clique)) == len(set(chars.region)):  # A one-to-one mapping.
            return chars
        return replace(chars, region=clique)[np.argsort(clique, kind="stable")]

    def _group_characters(self, chars: Characters, maps: Maps) -> Layout:
        chars, links = self.select_links(self.link(chars, maps))
        return build_layout(chars, links, maps, self.word_gap, self.word_dip, self.grow)

    def _refit_boxes(self, instances: list[TextInstance], maps: Maps) -> list[TextInstance]:
        if not self.outline_thr:
            return instances
        return fit_to_regions(instances, maps.upsample_layer("region") > self.outline_thr)

    def _filter_by_score(self, instances: list[TextInstance]) -> list[TextInstance]:
        """Apply the `short_doubt` penalty, and drop the instances below `min_score`."""
        selected = []
        for instance in instances:
            exponent = 1 + self.short_doubt / max(len(instance.chars), 1)
            score = instance.score**exponent
            if score >= self.min_score:
                selected.append(TextInstance(instance.polygon, score, instance.chars))
        return selected


def _build_region_instances(maps: Maps, points: Array, group: Array) -> list[TextInstance]:
    """Build a rectangle without characters from each group of (p, 2) pixel centers."""
    regions = measure_components(maps, points, group, group)
    axis_theta, variance_ratio = compute_principal_axes(points, group)
    predicted_theta = compute_directions(regions.doubled_angle) / 2
    is_elongated = variance_ratio > MIN_AXIS_VARIANCE_RATIO
    theta = wrap_orientation(np.where(is_elongated, axis_theta, predicted_theta))
    length, height = regions.compute_extent(theta), regions.compute_extent(theta + np.pi / 2)
    polygons = build_rectangles(regions.center, theta, length, height)
    return [
        TextInstance(polygon, score, np.zeros((0, 4, 2)))
        for polygon, score in zip(polygons, regions.score.tolist())
    ]
