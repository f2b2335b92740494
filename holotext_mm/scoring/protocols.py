"""The matching rules of the four benchmarks, for one image."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from holotext_mm.method.validation import check_value_choice
from holotext_mm.scoring.results import Match, Outcome
from holotext_mm.scoring.shapes import (
    build_shapes,
    compute_box_ious,
    compute_overlaps,
    convert_bbox_to_polygon,
    find_candidate_pairs,
    fit_min_area_rectangles,
    wrap_rectangle_angles,
)

GroundTruth = Mapping[str, Any]  # An MMOCR instance: `polygon`, optionally `ignore` and attributes.
# Takes the label shapes, the detection shapes, the mask of ignored labels, and the labels.
Matcher = Callable[[np.ndarray, np.ndarray, np.ndarray, Sequence[GroundTruth]], Match]

IOU_THR = 0.5
INSIDE_THR = 0.5  # A polygon lies inside another that covers more than this fraction of it.
DETEVAL_AREA_RECALL, DETEVAL_AREA_PRECISION, DETEVAL_SPLIT_CREDIT = 0.8, 0.4, 0.8
TD500_MAX_ANGLE = np.pi / 8
COCOTEXT_CLASSES = {"machine printed": "printed", "handwritten": "handwritten"}
# NumPy scalars compare many times faster with plain integers than with enum members.
_HIT, _MISS, _FALSE_POSITIVE = int(Outcome.HIT), int(Outcome.MISS), int(Outcome.FALSE_POSITIVE)


def match_image(
    labels: Sequence[GroundTruth], polygons: Sequence[ArrayLike], protocol: str = "iou"
) -> Match:
    """Match one image's detections with its labels.

    Args:
        labels: MMOCR instances, each with a `polygon` and optionally `ignore`.
        polygons: The detections, each (P, 2) or flat, in pixels.
        protocol: "iou", "deteval", "td500" or "cocotext".

    Returns:
        The outcome of each label and detection. `summarize` computes the scores from it.
    """
    check_protocol(protocol)
    label_polygons = [_get_label_polygon(label, protocol) for label in labels]
    label_shapes, repaired_label_count = build_shapes(label_polygons)
    detection_shapes, repaired_detection_count = build_shapes(polygons)
    is_ignored = np.array([bool(label.get("ignore")) for label in labels], bool)
    is_empty = shapely.is_empty(label_shapes)
    match = PROTOCOLS[protocol](label_shapes, detection_shapes, is_ignored | is_empty, labels)
    if protocol != "deteval":
        _mark_splits_and_merges(match, label_shapes, detection_shapes)
    empty_detection_count = int(shapely.is_empty(detection_shapes).sum())
    match.warnings += Counter(
        {
            "self-intersecting labels, repaired": repaired_label_count,
            "self-intersecting detections, repaired": repaired_detection_count,
            "labels without area, ignored": int(np.sum(is_empty & ~is_ignored)),
            "detections without area, counted as false positives": empty_detection_count,
        }
    )
    return match


def check_protocol(protocol: str) -> None:
    """Raise InputError unless `protocol` is a key of PROTOCOLS."""
    check_value_choice("protocol", protocol, PROTOCOLS)


def _get_label_polygon(label: GroundTruth, protocol: str) -> ArrayLike:
    # COCO-Text's script reads `bbox`, which is not always the polygon's bounding box.
    if protocol == "cocotext" and label.get("bbox") is not None:
        return convert_bbox_to_polygon(label["bbox"])
    return label["polygon"]


def _match_iou(
    label_shapes: np.ndarray,
    detection_shapes: np.ndarray,
    is_ignored: np.ndarray,
    _labels: Sequence[GroundTruth],
) -> Match:
    """ICDAR 2015: each label, in order, takes the first unmatched detection with IoU > 0.5."""
    label, detection, _, precision, iou = compute_overlaps(label_shapes, detection_shapes)
    match = _create_empty_match(is_ignored, len(detection_shapes))
    match.detections[detection[is_ignored[label] & (precision > INSIDE_THR)]] = Outcome.IGNORED
    _match_pairs_greedily(match, label[iou > IOU_THR], detection[iou > IOU_THR])
    return match


def _match_deteval(
    label_shapes: np.ndarray,
    detection_shapes: np.ndarray,
    is_ignored: np.ndarray,
    _labels: Sequence[GroundTruth],
) -> Match:
    """ICDAR 2013: one-to-one pairs that overlap nothing else, then splits, then merges."""
    # These arrays have one entry per overlapping pair.
    label, detection, recall, precision, _ = compute_overlaps(label_shapes, detection_shapes)
    match = _create_empty_match(is_ignored, len(detection_shapes))
    in_ignored_label = is_ignored[label] & (precision > DETEVAL_AREA_PRECISION)
    match.detections[detection[in_ignored_label]] = Outcome.IGNORED
    is_counted = ~is_ignored[label] & (match.detections[detection] != Outcome.IGNORED)
    has_recall, has_precision = recall >= DETEVAL_AREA_RECALL, precision >= DETEVAL_AREA_PRECISION

    # The official script also tests the center distance, which no pair that qualifies can fail.
    qualifies = has_recall & has_precision
    is_label_shared = _find_repeated(label, is_counted)
    is_detection_shared = _find_repeated(detection, is_counted)
    is_ambiguous = _find_repeated(label, qualifies) | _find_repeated(detection, qualifies)
    is_ambiguous |= is_label_shared | is_detection_shared
    is_one_to_one = is_counted & qualifies & ~is_ambiguous
    _match_pairs_greedily(match, label[is_one_to_one], detection[is_one_to_one])

    may_split = is_counted & has_precision & is_label_shared
    for label_index, recalls in _group_pairs(label, detection, recall, may_split):
        unmatched = [index for index in recalls if match.detections[index] == _FALSE_POSITIVE]
        if round(sum(recalls[index] for index in unmatched), 4) >= DETEVAL_AREA_RECALL:
            if len(unmatched) > 1:
                _record_match(match, [label_index], unmatched, Outcome.SPLIT, DETEVAL_SPLIT_CREDIT)
            else:
                _record_match(match, [label_index], unmatched, Outcome.HIT, credit=1)

    is_unmatched = match.detections[detection] == _FALSE_POSITIVE
    may_merge = is_counted & has_recall & is_detection_shared & is_unmatched
    for detection_index, precisions in _group_pairs(detection, label, precision, may_merge):
        unmatched = [index for index in precisions if match.labels[index] == _MISS]
        if round(sum(precisions[index] for index in unmatched), 4) >= DETEVAL_AREA_PRECISION:
            outcome = Outcome.MERGE if len(unmatched) > 1 else Outcome.HIT
            _record_match(match, unmatched, [detection_index], outcome, credit=1)
    return match


def _match_td500(
    label_shapes: np.ndarray,
    detection_shapes: np.ndarray,
    is_difficult: np.ndarray,
    _labels: Sequence[GroundTruth],
) -> Match:
    """MSRA-TD500: rectangles within 22.5 degrees with IoU > 0.5, once each is axis-aligned."""
    label_center, label_size, label_theta = fit_min_area_rectangles(label_shapes)
    detection_center, detection_size, detection_theta = fit_min_area_rectangles(detection_shapes)
    label_boxes = _build_boxes(label_center, label_size)
    # With IoU > 0.5, the label's box contains the detection's center.
    label, detection = find_candidate_pairs(
        shapely.box(*label_boxes.T), shapely.points(detection_center)
    )
    has_area = label_size[label].all(axis=1) & detection_size[detection].all(axis=1)
    label, detection = label[has_area], detection[has_area]
    # A polygon does not identify the side along its text, so use the one nearest to the label's.
    angle, size = wrap_rectangle_angles(
        detection_theta[detection] - label_theta[label], detection_size[detection]
    )
    iou = compute_box_ious(label_boxes[label], _build_boxes(detection_center[detection], size))
    qualifies = (np.abs(angle) < TD500_MAX_ANGLE) & (iou > IOU_THR)
    order = np.lexsort((-iou, is_difficult[label]))  # Difficult labels last; then by falling IoU.
    order = order[qualifies[order]]
    match = _create_empty_match(np.zeros_like(is_difficult), len(detection_shapes))
    _match_pairs_greedily(match, label[order], detection[order])
    match.labels[is_difficult & (match.labels == Outcome.MISS)] = Outcome.IGNORED
    return match


def _match_cocotext(
    label_shapes: np.ndarray,
    detection_shapes: np.ndarray,
    _is_ignored: np.ndarray,
    labels: Sequence[GroundTruth],
) -> Match:
    """COCO-Text: each label, in order, takes the unmatched bounding box of highest IoU >= 0.5."""
    label, detection = find_candidate_pairs(label_shapes, detection_shapes)
    label_boxes, detection_boxes = shapely.bounds(label_shapes), shapely.bounds(detection_shapes)
    iou = compute_box_ious(label_boxes[label], detection_boxes[detection])
    order = np.lexsort((-iou, label))
    order = order[iou[order] >= IOU_THR]
    # Illegible text counts here, although MMOCR's labels flag it as ignored.
    match = _create_empty_match(shapely.is_empty(label_shapes), len(detection_shapes))
    _match_pairs_greedily(match, label[order], detection[order])
    for index in np.flatnonzero(match.labels != Outcome.IGNORED).tolist():
        text_class, legibility = labels[index].get("class"), labels[index].get("legibility")
        is_hit = bool(match.labels[index] == _HIT)
        if text_class == "others":  # As in the official script: credited, but not in the total.
            match.labels[index] = Outcome.IGNORED
        elif text_class in COCOTEXT_CLASSES and legibility in ("legible", "illegible"):
            for category in (legibility, f"{legibility}_{COCOTEXT_CLASSES[text_class]}"):
                hit_count, label_count = match.categories.get(category, (0, 0))
                match.categories[category] = hit_count + is_hit, label_count + 1
        else:
            match.warnings["labels without COCO-Text's legibility and class, in no category"] += 1
    return match


PROTOCOLS: dict[str, Matcher] = {
    "iou": _match_iou,
    "deteval": _match_deteval,
    "td500": _match_td500,
    "cocotext": _match_cocotext,
}


def _build_boxes(center: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return (N, 4) left, top, right and bottom."""
    return np.hstack([center - size / 2, center + size / 2])


def _create_empty_match(is_ignored: np.ndarray, detection_count: int) -> Match:
    return Match(
        labels=np.where(is_ignored, Outcome.IGNORED, Outcome.MISS),
        detections=np.full(detection_count, Outcome.FALSE_POSITIVE),
        recall_credit=0.0,
        precision_credit=0.0,
    )


def _record_match(
    match: Match, labels: list[int], detections: list[int], outcome: Outcome, credit: float
) -> None:
    match.labels[labels] = match.detections[detections] = int(outcome)
    match.recall_credit += credit * len(labels)
    match.precision_credit += credit * len(detections)


def _match_pairs_greedily(match: Match, labels: np.ndarray, detections: np.ndarray) -> None:
    """Record a hit for each index pair, in order, whose label and detection are unmatched."""
    for label, detection in zip(labels.tolist(), detections.tolist()):
        if match.labels[label] == _MISS and match.detections[detection] == _FALSE_POSITIVE:
            match.labels[label] = match.detections[detection] = _HIT
            match.recall_credit += 1
            match.precision_credit += 1


def _find_repeated(indices: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Return, for each of `indices`, whether it occurs at least twice in `indices[mask]`."""
    return np.bincount(indices, mask)[indices] > 1


def _group_pairs(
    keys: np.ndarray, members: np.ndarray, area_fractions: np.ndarray, mask: np.ndarray
) -> list[tuple[int, dict[int, float]]]:
    """Return (key, {member: area fraction}) for the pairs of `mask`, sorted by key."""
    groups: dict[int, dict[int, float]] = {}
    rows = zip(keys[mask].tolist(), members[mask].tolist(), area_fractions[mask].tolist())
    for key, member, area_fraction in rows:
        groups.setdefault(key, {})[member] = area_fraction
    return sorted(groups.items())


def _mark_splits_and_merges(
    match: Match, label_shapes: np.ndarray, detection_shapes: np.ndarray
) -> None:
    """Classify a one-to-one protocol's errors: several unmatched polygons inside another one."""
    misses = np.flatnonzero(match.labels == Outcome.MISS)
    false_positives = np.flatnonzero(match.detections == Outcome.FALSE_POSITIVE)
    label, detection, recall, precision, _ = compute_overlaps(
        label_shapes[misses], detection_shapes[false_positives]
    )
    for outcome, container, is_inside in (
        (Outcome.MERGE, detection, recall > INSIDE_THR),
        (Outcome.SPLIT, label, precision > INSIDE_THR),
    ):
        selected = is_inside & _find_repeated(container, is_inside)
        match.labels[misses[label[selected]]] = outcome
        match.detections[false_positives[detection[selected]]] = outcome
