"""Pipeline transforms that generate the target maps, after all augmentation."""

from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmocr.datasets.transforms import PackTextDetInputs
from mmocr.registry import TRANSFORMS

from holotext_mm.method.cores.targets import build_kernel_targets
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import (
    compute_cross_products,
    compute_directions,
    compute_quad_axes,
    compute_signed_area,
    compute_tangents,
    compute_unit_vectors,
)
from holotext_mm.method.holistic.targets import holistic_targets
from holotext_mm.method.labels import Label, convert_to_quads, estimate_char_cells
from holotext_mm.plugin.data.instances import (
    CHAR_TYPE,
    LINE_TYPE,
    TEXT_TYPE,
    TYPE_COUNT,
    Results,
    is_point_order_preserved,
    select_instances,
)

MIN_SINGLE_CHAR_AREA_RATIO = 0.75  # Of the word's area.


def _select_polygons(
    polygons: list[np.ndarray], mask: np.ndarray, is_ordered: bool
) -> list[np.ndarray]:
    """Return the flat `polygons` that `mask` selects, as (n, 2) arrays in standard point order."""
    selected = [polygons[index] for index in np.flatnonzero(mask)]
    if is_ordered:
        return [polygon.reshape(-1, 2) for polygon in selected]
    return [polygon for polygon in map(normalize_point_order, selected) if polygon is not None]


def _align_chars_with_words(chars: np.ndarray, word_indices: np.ndarray) -> None:
    """Reorder the corners of (n, 4, 2) `chars` in place, so each one's axis follows its word."""
    word_tangents = compute_tangents(chars.mean(1), word_indices)

    def compute_misalignment(quads: np.ndarray) -> np.ndarray:
        axes = compute_unit_vectors(compute_directions(compute_quad_axes(quads)))
        return np.abs(compute_cross_products(axes, word_tangents))

    rotated = chars[:, [1, 2, 3, 0]]
    rotate_mask = compute_misalignment(rotated) < compute_misalignment(chars)
    chars[rotate_mask] = rotated[rotate_mask]


def _is_single_char_word(polygon: np.ndarray, chars: np.ndarray) -> bool:
    """Distinguish a one-character word from a longer word of which a crop kept one character."""
    if len(chars) != 1:
        return False
    word_area = abs(compute_signed_area(polygon.reshape(-1, 2)))
    return bool(abs(compute_signed_area(chars[0])) > MIN_SINGLE_CHAR_AREA_RATIO * word_area)


def _restore_word_point_order(polygon: np.ndarray, chars: np.ndarray) -> np.ndarray | None:
    """Infer a word's point order with the help of its characters. None if it has no area."""
    axis = chars[-1].mean(0) - chars[0].mean(0) if len(chars) > 1 else None
    char_count = 1 if _is_single_char_word(polygon, chars) else 0  # 0 means unknown.
    return normalize_point_order(polygon, char_count, axis)


def extract_labels(
    results: Results, is_ordered: bool = False
) -> tuple[list[Label], list[np.ndarray], list[np.ndarray]]:
    """Decode the instances of `results`, and remove the characters and lines from it in place.

    Args:
        results: The pipeline's results, after `LoadTextLabels` and any augmentation.
        is_ordered: Whether the polygons have kept their point order. If not, it is inferred
            again, because MMOCR's crops and flips change it.

    Returns:
        The word labels, the (n, 2) line polygons and the (n, 2) ignored polygons.
    """
    polygons, ignore_mask = results["gt_polygons"], results["gt_ignored"]
    instance_codes = results.get("gt_bboxes_labels", np.zeros(len(polygons), int))
    text_indices, instance_types = np.divmod(instance_codes, TYPE_COUNT)
    text_mask, char_mask = instance_types == TEXT_TYPE, instance_types == CHAR_TYPE
    chars = convert_to_quads([polygons[index] for index in np.flatnonzero(char_mask)])
    parent_indices = text_indices[char_mask]
    if not is_ordered:
        _align_chars_with_words(chars, parent_indices)

    labels = []
    for index in np.flatnonzero(text_mask & ~ignore_mask):
        word_chars = chars[parent_indices == text_indices[index]]
        if is_ordered:
            polygon: np.ndarray | None = polygons[index].reshape(-1, 2)
        else:
            polygon = _restore_word_point_order(polygons[index], word_chars)
        if polygon is None:
            continue
        if len(word_chars):
            char_source, is_directed = results["label_metadata"][text_indices[index]]
            labels.append(Label(polygon, word_chars, char_source, is_directed and is_ordered))
        else:
            labels.append(Label(polygon, estimate_char_cells(polygon, 0), "height"))
    lines = _select_polygons(polygons, instance_types == LINE_TYPE, is_ordered)
    ignored_polygons = _select_polygons(polygons, text_mask & ignore_mask, is_ordered)
    select_instances(results, text_mask)
    results["gt_bboxes_labels"] = np.zeros(len(results["gt_polygons"]), np.int64)
    return labels, lines, ignored_polygons


@TRANSFORMS.register_module()
class HolisticTargets(BaseTransform):
    """Adds the target maps of Yao et al. as `gt_maps`, at the resolution of the image.

    They are the text region, the characters at half size, the linking orientation, and a mask of
    the pixels that are not ignored.
    """

    def transform(self, results: Results) -> Results:
        labels, _, ignored_polygons = extract_labels(results)
        maps = holistic_targets(labels, ignored_polygons, results["img"].shape[:2])
        return results | dict(gt_maps=maps)


@TRANSFORMS.register_module()
class CoreTargets(BaseTransform):
    """Adds the target maps of a `CoreHead` as `gt_maps`.

    It also adds `transcribed`: the words that lie entirely inside the crop and have a transcript
    but no character boxes. The reading direction is supervised only if the preceding transforms
    have preserved the point order.

    Args:
        stride: Image pixels per target map pixel. It must equal the head's output stride.
    """

    def __init__(self, stride: int = 2) -> None:
        self.stride = stride

    def transform(self, results: Results) -> Results:
        labels, lines, ignored_polygons = extract_labels(results, is_point_order_preserved(results))
        height, width = results["img"].shape[:2]
        maps = build_kernel_targets(
            labels,
            None if results.get("unit") == "line" else lines,
            ignored_polygons,
            (height // self.stride, width // self.stride),
            self.stride,
            results.get("margin", 0),
        )
        transcribed = [
            label
            for label in labels
            if label.char_source == "transcript"
            and ((label.polygon >= 0) & (label.polygon <= (width, height))).all()
        ]
        return results | dict(gt_maps=maps, transcribed=transcribed)


@TRANSFORMS.register_module()
class PackTextTargets(PackTextDetInputs):
    """MMOCR's `PackTextDetInputs`, which also copies the target maps to the data sample.

    Args:
        meta_keys: Keys of the pipeline's results that are stored as the sample's metainfo.
    """

    def __init__(self, meta_keys: tuple[str, ...] = ("img_path", "img_shape")) -> None:
        super().__init__(meta_keys)

    def transform(self, results: Results) -> dict[str, Any]:
        packed = super().transform(results)
        # MMOCR's browse_dataset.py makes every key a meta key, and a key cannot also be a field.
        for key in (results.keys() & {"gt_maps", "transcribed"}) - set(self.meta_keys):
            packed["data_samples"].set_field(results[key], key)
        return packed
