"""Drawings of each stage between the network's output maps and the final detections."""

from collections.abc import Iterable

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import Array, build_rectangles
from holotext_mm.method.grouping.decoder import CharacterGrouping
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.maps import Maps
from holotext_mm.method.structures import Decoder
from holotext_mm.method.suppression.lines import main_directions
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from holotext_mm.visualization.outlines import Color, draw_polygons
from holotext_mm.visualization.panels import Panels

GREEN, RED, YELLOW, BLUE = (0, 230, 90), (255, 50, 50), (255, 220, 0), (60, 170, 255)
MAP_TITLES = dict(
    region="region map", char="character map", word="word kernels", line="line kernels"
)
IMAGE_SIDE_PER_LINE_WIDTH = 700  # Lines get 1 pixel wider per 700 pixels of the longer image side.


def draw_stage_panels(
    maps: Maps, decoder: Decoder, refiner: BackgroundSuppression | None = None
) -> Panels:
    """Draw every stage of postprocessing, in pipeline order.

    Args:
        maps: The input image and the network's output maps.
        decoder: Converts the maps to words and lines. If it builds no character graph, the graph
            panels show Yao et al.'s `GraphPartition`.
        refiner: The background suppression to apply before `decoder`, if any.

    Returns:
        One RGB image of the size of `maps.image` per stage, keyed by title.
    """
    panels = dict(image=maps.image) | _draw_map_panels(maps)
    if refiner is not None:
        panels |= _draw_refiner_panels(maps, refiner)
        maps = refiner(maps)
        panels["stroke confidence"] = _draw_probability_map(maps.upsample_layer("strokes"))
    grouping = decoder if isinstance(decoder, CharacterGrouping) else GraphPartition()
    panels |= _draw_graph_panels(maps, grouping)
    layout = decoder(maps)
    words = [word.polygon for word in layout.words]
    lines = [line.polygon for line in layout.lines]
    panels["words and lines"] = _draw_overlay(maps.image, (words, YELLOW), (lines, GREEN))
    return panels


def _draw_probability_map(probabilities: Array) -> Array:
    return cv2.cvtColor((255 * probabilities.clip(0, 1)).astype(np.uint8), cv2.COLOR_GRAY2RGB)


def _draw_overlay(image: Array, *polygon_groups: tuple[Iterable[Array], Color]) -> Array:
    """Draw each (polygons, color) group on a darkened copy of `image`."""
    canvas = image // 2
    line_width = max(image.shape) // IMAGE_SIDE_PER_LINE_WIDTH + 1
    for polygons, color in polygon_groups:
        draw_polygons(canvas, polygons, color, line_width)
    return canvas


def _draw_map_panels(maps: Maps) -> Panels:
    panels = {
        title: _draw_probability_map(maps.upsample_layer(name))
        for name, title in MAP_TITLES.items()
        if name in maps
    }
    if "cos" in maps:
        angles = np.arctan2(maps.upsample_layer("sin"), maps.upsample_layer("cos"))
        hue = np.degrees(angles) % 360 / 2  # OpenCV's 8-bit hue is in [0, 180).
        hsv = np.dstack([hue, np.full_like(hue, 255), 255 * maps.upsample_layer("region")])
        panels["orientation map"] = cv2.cvtColor(hsv.astype(np.uint8), cv2.COLOR_HSV2RGB)
    return panels


def _draw_refiner_panels(maps: Maps, refiner: BackgroundSuppression) -> Panels:
    region_mask = refiner.compute_region_mask(maps)
    ring_panel = np.where(region_mask[..., None], maps.image, maps.image // 3)
    superpixel_panel = ring_panel.copy()
    confidence_map = np.zeros(region_mask.shape, np.float32)
    for patch, saliency in refiner.stages(maps.image, region_mask):
        interior = np.zeros(patch.region.shape, bool)
        interior[patch.interior] = True
        ring = interior & (patch.ring > 0)
        region = interior & (patch.region > 0)
        ring_panel[patch.box][ring] = BLUE
        if saliency is not None:
            superpixel_labels = _resize_nearest(saliency.superpixels, interior.shape)
            confidence = _resize_nearest(saliency.confidence, interior.shape)
            borders = cv2.dilate(superpixel_labels, np.ones((2, 2), np.uint8)) != superpixel_labels
            superpixel_panel[patch.box][borders & (ring | region)] = YELLOW
            confidence_map[patch.box][region] = confidence[region]
    return {
        "ring": ring_panel,
        "superpixels": superpixel_panel,
        "superpixel confidence": _draw_probability_map(confidence_map),
    }


def _resize_nearest(values: Array, shape: tuple[int, ...]) -> Array:
    return cv2.resize(values.astype(np.float32), shape[::-1], interpolation=cv2.INTER_NEAREST)


def _draw_graph_panels(maps: Maps, grouping: CharacterGrouping) -> Panels:
    candidates = grouping.candidates(maps)[0]
    graph = grouping.link(grouping.bridge_regions(candidates, maps), maps)
    chars = graph.chars
    tree_edges = graph.edges[graph.tree]
    if len(chars):
        theta = main_directions(chars, tree_edges, np.ones(len(tree_edges)))
    else:
        theta = np.zeros(0)
    char_boxes = build_rectangles(
        chars.center, theta, chars.compute_extent(theta), chars.compute_extent(theta + np.pi / 2)
    )
    segments = chars.center[graph.edges]
    kept_segments = segments[graph.kept]
    cut_segments = segments[np.setdiff1d(graph.tree, graph.kept)]
    return {
        "characters": _draw_overlay(maps.image, (char_boxes, YELLOW)),
        "triangulation": _draw_overlay(maps.image, (segments, BLUE)),
        "kept and cut edges": _draw_overlay(
            maps.image, (kept_segments, GREEN), (cut_segments, RED)
        ),
    }
