"""Wang et al.'s refiner: strokes from the region map, and character candidates from the strokes."""

from dataclasses import dataclass

import cv2
import numpy as np

from holotext_mm.method.geometry.fitting import compute_extents, compute_principal_axes
from holotext_mm.method.geometry.groups import compute_group_means, find_group_starts
from holotext_mm.method.geometry.polygons import Array, build_rectangles, compute_directions
from holotext_mm.method.geometry.rasterization import (
    compute_pixel_centers,
    fill_quads,
    find_components,
    rasterize_quads,
)
from holotext_mm.method.grouping.kernels import unclip_regions
from holotext_mm.method.maps import Maps
from holotext_mm.method.suppression.strokes import StrokeFinder
from holotext_mm.method.validation import check_choice, check_range

MIN_CANDIDATE_SIDE = 2  # Of a half-size candidate in the character map, in pixels.


@dataclass
class BackgroundSuppression(StrokeFinder):
    """The refiner of Wang et al.: separates the strokes in each text region from the background.

    It adds the stroke confidence as the map `strokes`, and draws each connected component of the
    strokes into the character map, at half size, as a character candidate.

    Args:
        mode: "repair" adds candidates where the network's character map has none. "replace"
            discards that map.
        region_thr: The binarization threshold of the region probability map.
        min_area: The minimum area of a candidate, in stroke pixels.
        max_edge: A component with a larger fraction of its boundary on the region's boundary is
            rejected as background.
        unclip_ratio: If above 0, the region map is treated as shrunk text kernels, which are first
            expanded by this ratio as in DBNet. The decoder receives the expanded map.
    """

    mode: str = "repair"
    region_thr: float = 0.5
    min_area: int = 8
    max_edge: float = 0.25
    unclip_ratio: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self, "region_thr", "max_edge", high=1)
        check_range(self, "min_area", "unclip_ratio")
        check_choice(self, "mode", ("repair", "replace"))

    def __call__(self, maps: Maps) -> Maps:
        """Return new maps with (H, W) `strokes` and `char` layers. `maps` is not modified."""
        maps = unclip_regions(maps, self.region_thr, self.unclip_ratio)
        mask = self.compute_region_mask(maps)
        strokes = self.compute_stroke_confidence(maps.image, mask)
        center, theta, size = self.candidates(maps, strokes > 0.5, mask)
        half_size = np.maximum(size / 2, MIN_CANDIDATE_SIDE)
        half_size_quads = build_rectangles(center, theta, *half_size.T)
        if self.mode == "repair" and "char" in maps:
            char_map = maps.upsample_layer("char")
            quads = build_rectangles(center, theta, *size.T)
            candidate_index, pixels = rasterize_quads(quads, mask.shape)
            is_char_pixel = char_map.ravel()[pixels] > 0.5
            is_predicted = np.bincount(candidate_index, is_char_pixel, len(center)) > 0
            added_chars = fill_quads(half_size_quads[~is_predicted], 1, mask.shape)
            char_map = np.maximum(char_map, added_chars)
        else:
            char_map = fill_quads(half_size_quads, 1, mask.shape)
        return Maps(maps.image, maps.layers | dict(strokes=strokes, char=char_map))

    def compute_region_mask(self, maps: Maps) -> Array:
        """Return the (H, W) boolean mask of the text regions."""
        return maps.upsample_layer("region") > self.region_thr

    def candidates(self, maps: Maps, ink: Array, mask: Array) -> tuple[Array, Array, Array]:
        """Fit a rectangle to each connected component of ink.

        Args:
            maps: The network's maps.
            ink: (H, W) boolean stroke mask.
            mask: (H, W) boolean mask of the text regions.

        Returns:
            Centers (n, 2), directions (n,) in radians, and lengths and heights (n, 2) in pixels.
        """
        group, pixels = find_components(ink, max(self.min_area, 1))
        on_ink_boundary = _find_boundary(ink).ravel()[pixels]
        # Add each component's first pixel: one that fills the image has no boundary.
        on_ink_boundary |= np.diff(group, prepend=-1) > 0
        group, pixels = group[on_ink_boundary], pixels[on_ink_boundary]
        points = compute_pixel_centers(pixels, mask.shape[1])
        if "cos" in maps:
            doubled_angle = compute_group_means(maps.sample_doubled_angle(points), group)
            theta = compute_directions(doubled_angle) / 2
        else:  # The principal axis of the region's ink. An error of 90 degrees gives the same box.
            _, region_labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
            region = np.unique(region_labels.ravel()[pixels], return_inverse=True)[1]
            order = np.argsort(region, kind="stable")
            region_theta, _ = compute_principal_axes(points[order], region[order])
            theta = region_theta[region[find_group_starts(group)]]
        center, size = compute_extents(points, group, theta)
        edge_fraction = compute_group_means(_find_boundary(mask).ravel()[pixels], group)
        is_kept = edge_fraction <= self.max_edge
        return center[is_kept], theta[is_kept], size[is_kept] + 1  # Half a pixel on each side.


def _find_boundary(mask: Array) -> Array:
    """Return which pixels have a background pixel in their 3x3 neighborhood."""
    return cv2.erode(mask.view(np.uint8), None) == 0
