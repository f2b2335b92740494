"""The training targets of a `CoreHead`, at `stride` input pixels per map cell."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from holotext_mm.method.cores.peaks import find_char_cuts
from holotext_mm.method.geometry.polygons import (
    EMPTY_QUADS,
    Array,
    compute_cross_products,
    compute_directions,
    compute_norms,
    compute_quad_axes,
    compute_unit_vectors,
    cut_polygon,
)
from holotext_mm.method.geometry.rasterization import (
    Shape,
    compute_pixel_centers,
    fill_quads,
    rasterize_quads,
    split_into_quads,
)
from holotext_mm.method.labels import Label, are_cuts_plausible
from holotext_mm.method.maps import SHRINK_RATIO

MIN_LEGIBLE_HEIGHT = 6.0  # Pixels. Smaller text is a region, but has no weight in the kernel loss.
# The minimum length in text heights. The kernel of a narrower "1" or "I" would cover no cell.
MIN_ASPECT_RATIO = 0.42
MAX_END_MARGIN_ASPECT = 1.5  # The margin at the ends treats text as at most this many lengths high.
MIN_CHAR_WIDTH = 1.5  # Map cells. Narrower characters have no weight in the heatmap loss.

# Loss weights. An instance or a character with the reference dimensions has a weight of 1.
REFERENCE_HEIGHT = 22  # Pixels.
HEIGHT_WEIGHT_RANGE = (0.35, 2)
REFERENCE_ASPECT_RATIO = 3.5  # Length / height.
MIN_ASPECT_WEIGHT = 0.85
REFERENCE_CHAR_ASPECT_RATIO = 0.65  # Width / height.
CHAR_WEIGHT_RANGE = (0.7, 4)
SEPARATOR_WEIGHT = 4  # Background between two instances, which decides whether they merge.
BASE_MARGIN_WEIGHT = 0.15  # In the margin loss, for every cell inside text.
MAX_KERNEL_COVERAGE = 0.08  # A crop with a larger fraction of kernel cells is down-weighted.
CHAR_SOURCE_WEIGHTS = dict(boxes=1.0, transcript=0.25, height=0.0)  # By `Label.char_source`.


class _InstanceMaps(NamedTuple):
    """The target maps of all words, or of all lines."""

    kernel: Array  # 1 inside a kernel, else 0.
    weight: Array  # The weight of `kernel` in the loss.
    log_margin: Array  # Inside text, the log of the distance in pixels from kernel to boundary.
    instance_ids: Array  # Inside text, the instance index plus 1, else 0.
    theta: Array  # Inside text, its direction in radians.


def compute_char_heatmap(chars: Array, shape: Shape) -> tuple[Array, Array, Array]:
    """Compute the character heatmap: sin², with 1 at a character's center and 0 at its two ends.

    Unlike half-size character boxes, this remains usable at under three cells per character.

    Args:
        chars: (n, 4, 2) character quads, in map coordinates.
        shape: The (height, width) of the map.

    Returns:
        The character index, the flat pixel index and the heatmap value of each covered cell.
    """
    char_indices, pixels = rasterize_quads(chars, shape)
    points = compute_pixel_centers(pixels, shape[1])
    # (n, 2, 2): unit vectors down the start edge and the end edge of each character.
    edges = compute_unit_vectors(compute_directions(chars[:, [3, 2]] - chars[:, [0, 1]]))
    offsets = points[:, None] - chars[char_indices, :2]
    start_distance, end_distance = np.abs(compute_cross_products(edges[char_indices], offsets)).T
    phase = np.pi * start_distance / (start_distance + end_distance + 1e-6)
    return char_indices, pixels, np.sin(phase) ** 2


def build_kernel_targets(
    labels: list[Label],
    lines: list[Array] | None,
    ignored: list[Array],
    shape: Shape,
    stride: int,
    margin: float = 0.0,
) -> dict[str, Array]:
    """Build the target maps of a `CoreHead` and their loss weights.

    Args:
        labels: The words, in input pixels.
        lines: The text polygons of the lines. If None, `labels` are lines, and the word maps are
            not supervised inside them.
        ignored: Text polygons that count as text in `region` and have no kernel weight.
        shape: The (height, width) of the maps.
        stride: Input pixels per map cell.
        margin: The fraction of its height by which each word and line is first expanded.

    Returns:
        Maps of `shape` by name: `region`, `theta`, `directed`, `word`, `line`, `word_margin`,
        `line_margin` and `char`, and `<name>_weight` for the last five.
    """
    word_maps = _build_instance_maps([label.polygon for label in labels], shape, stride, margin)
    line_maps = word_maps if lines is None else _build_instance_maps(lines, shape, stride, margin)
    word_mask, line_mask = word_maps.instance_ids > 0, line_maps.instance_ids > 0
    ignored_mask = np.zeros(shape, bool)
    if ignored:
        ignored_mask = fill_quads(split_into_quads(ignored)[0] / stride, 1, shape) > 0
    is_directed = np.array([0, *(label.is_directed for label in labels)], np.float32)
    targets = dict(
        region=(word_mask | line_mask | ignored_mask).astype(np.float32),
        theta=np.where(word_mask, word_maps.theta, line_maps.theta),
        directed=is_directed[word_maps.instance_ids],
    )
    for name, maps, text_mask in (("word", word_maps, word_mask), ("line", line_maps, line_mask)):
        targets[name], targets[f"{name}_margin"] = maps.kernel, maps.log_margin
        # A crop of dense print has ten times the text of a photo, and would dominate the loss.
        coverage = max(maps.kernel.mean(), MAX_KERNEL_COVERAGE)
        density_weight = math.sqrt(MAX_KERNEL_COVERAGE / coverage)
        targets[f"{name}_weight"] = maps.weight * (text_mask | ~ignored_mask) * density_weight
        # The margin of illegible text is supervised too: it selects the higher-resolution passes.
        base_weight = np.float32(BASE_MARGIN_WEIGHT) * text_mask
        targets[f"{name}_margin_weight"] = maps.kernel * maps.weight + base_weight
    if lines is None:
        targets["word_weight"] *= ~word_mask
        targets["word_margin_weight"][:] = 0
    targets["char"], targets["char_weight"] = _build_char_targets(labels, shape, stride)
    return targets


def apply_predicted_chars(
    targets: dict[str, Array], predicted_heatmap: Array, words: list[Label], stride: int
) -> None:
    """Replace equal-width character targets with the model's own segmentation, in place.

    A word is updated only if the predicted character count is correct and the widths are plausible.

    Args:
        targets: The `char` and `char_weight` maps to modify.
        predicted_heatmap: The model's character heatmap, with the shape of those maps.
        words: Words whose character count is known from a transcript, in input pixels.
        stride: Input pixels per map cell.
    """
    polygons = [word.polygon / stride for word in words]
    chars_per_word = [
        cut_polygon(polygon, cuts)
        for word, polygon, cuts in zip(words, polygons, find_char_cuts(predicted_heatmap, polygons))
        if are_cuts_plausible(cuts, len(word.chars))
    ]
    if chars_per_word:
        chars = np.concatenate(chars_per_word)
        char_indices, pixels, values = compute_char_heatmap(chars, targets["char"].shape)
        weights = CHAR_SOURCE_WEIGHTS["boxes"] * _compute_char_width_weights(chars)
        targets["char"].ravel()[pixels] = values
        targets["char_weight"].ravel()[pixels] = weights[char_indices]


def _build_char_targets(labels: list[Label], shape: Shape, stride: int) -> tuple[Array, Array]:
    """Return the character heatmap and its loss weights."""
    chars = np.concatenate([EMPTY_QUADS, *(label.chars for label in labels)])
    source_weights = np.repeat(
        [CHAR_SOURCE_WEIGHTS[label.char_source] for label in labels],
        [len(label.chars) for label in labels],
    )
    is_resolvable = compute_norms(compute_quad_axes(chars)) > MIN_CHAR_WIDTH * stride
    weights = source_weights * _compute_char_width_weights(chars) * is_resolvable
    char_indices, pixels, values = compute_char_heatmap(chars / stride, shape)
    heatmap, weight_map = np.zeros((2, *shape), np.float32)
    heatmap.ravel()[pixels] = values
    weight_map.ravel()[pixels] = weights[char_indices]
    return heatmap, weight_map


def _compute_char_width_weights(chars: Array) -> Array:
    """Up-weight narrow characters. Otherwise the model merges an "I" or "l" with its neighbor."""
    widths = compute_norms(compute_quad_axes(chars))
    heights = compute_norms(chars[:, 3] - chars[:, 0])
    return ((REFERENCE_CHAR_ASPECT_RATIO * heights / (widths + 1e-6)) ** 2).clip(*CHAR_WEIGHT_RANGE)


def _measure_polygons(quads: Array, polygon_indices: Array) -> tuple[Array, Array]:
    """Return the lengths and mean heights of text polygons that were split into quads."""
    diagonals = quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]
    areas = np.abs(compute_cross_products(*diagonals)) / 2
    lengths = np.bincount(polygon_indices, compute_norms(compute_quad_axes(quads))) + 1e-6
    return lengths, np.bincount(polygon_indices, areas) / lengths + 1e-6


def _shrink_polygons(
    quads: Array, polygon_indices: Array, side_fractions: Array, end_distances: Array
) -> Array:
    """Shrink text polygons that were split into quads. Negative amounts expand them.

    The top and bottom of each polygon move inward by `side_fractions` of its height, and its two
    ends by `end_distances` pixels.
    """
    down = (quads[:, [3, 2]] - quads[:, [0, 1]]) * side_fractions[polygon_indices, None, None]
    quads = quads + np.concatenate([down, -down[:, ::-1]], axis=1)
    quad_lengths = compute_norms(compute_quad_axes(quads))
    end_fractions = np.minimum(end_distances[polygon_indices] / (quad_lengths + 1e-6), 1)
    along = (quads[:, [1, 2]] - quads[:, [0, 3]]) * end_fractions[:, None, None]
    # Entry i is whether a polygon starts at quad i, and so whether one ends at quad i - 1.
    is_new_polygon = polygon_indices[1:] != polygon_indices[:-1]
    is_boundary = np.concatenate([[True], is_new_polygon, [True]])[: len(quads) + 1]
    quads[:, [0, 3]] += along * is_boundary[:-1, None, None]
    quads[:, [1, 2]] -= along * is_boundary[1:, None, None]
    return quads


def _build_instance_maps(
    polygons: list[Array], shape: Shape, stride: int, margin: float
) -> _InstanceMaps:
    """Rasterize words or lines, each expanded by `margin` times its height."""
    quads, polygon_indices = split_into_quads(polygons)
    lengths, heights = _measure_polygons(quads, polygon_indices)
    end_margins = margin * np.minimum(heights, MAX_END_MARGIN_ASPECT * lengths)
    heights = heights * (1 + 2 * margin)
    end_margins = np.maximum(end_margins, (MIN_ASPECT_RATIO * heights - lengths) / 2)
    quads = _shrink_polygons(quads, polygon_indices, np.full(len(heights), -margin), -end_margins)
    lengths = lengths + 2 * end_margins

    kernel_margins = SHRINK_RATIO * np.minimum(heights, lengths)
    kernels = _shrink_polygons(quads, polygon_indices, kernel_margins / heights, kernel_margins)
    quad_ids = np.arange(1, len(quads) + 1)  # 0 is the background.
    kernel_id_map = fill_quads(kernels / stride, quad_ids, shape).astype(np.intp)
    text_id_map = fill_quads(quads / stride, quad_ids, shape).astype(np.intp)
    kernel_mask = kernel_id_map > 0
    quad_id_map = np.where(kernel_id_map, kernel_id_map, text_id_map)
    instance_ids = np.append(0, polygon_indices + 1)[quad_id_map]

    size_weights = _compute_size_weights(lengths, heights)
    weight_map = np.append(1, size_weights).astype(np.float32)[instance_ids]
    weight_map[_find_separator_cells(instance_ids) & ~kernel_mask] *= SEPARATOR_WEIGHT
    quad_theta = compute_directions(compute_quad_axes(quads))
    return _InstanceMaps(
        kernel=kernel_mask.astype(np.float32),
        weight=weight_map,
        log_margin=np.append(0, np.log(kernel_margins)).astype(np.float32)[instance_ids],
        instance_ids=instance_ids,
        theta=np.append(0, quad_theta).astype(np.float32)[quad_id_map],
    )


def _compute_size_weights(lengths: Array, heights: Array) -> Array:
    """Return per-instance weights that partly offset the larger area of tall or long text."""
    height_weights = (REFERENCE_HEIGHT / heights).clip(*HEIGHT_WEIGHT_RANGE)
    aspect_weights = np.sqrt(REFERENCE_ASPECT_RATIO * heights / lengths).clip(MIN_ASPECT_WEIGHT)
    weights = height_weights * aspect_weights
    weights[heights < MIN_LEGIBLE_HEIGHT] = 0
    return weights


def _find_separator_cells(instance_ids: Array) -> Array:
    """Return a mask of the cells whose 5x5 neighborhood contains two different instances."""
    footprint, ids = np.ones((5, 5), np.uint8), instance_ids.astype(np.uint16)
    max_indices = cv2.dilate(ids, footprint) - 1.0
    min_indices = cv2.erode(ids - np.uint16(1), footprint)  # The background wraps to 65535.
    return max_indices > min_indices
