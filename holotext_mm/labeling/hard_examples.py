"""Hard-example mining: locate a model's errors on training images, to sample crops there."""

from typing import Any

import numpy as np
import shapely
from tqdm import tqdm

from holotext_mm.data.splits import get_image_key, read_record_image, read_split
from holotext_mm.labeling.derived_datasets import Instance, flatten_polygon
from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.geometry.polygons import compute_overlaps, measure_polygon
from holotext_mm.method.layout.reading_order import arrange_layout
from holotext_mm.method.structures import TextInstance
from holotext_mm.runtime.model import ExportedModel
from holotext_mm.scoring import Outcome, match_image
from holotext_mm.scoring.shapes import build_shapes

FlatPolygons = list[list[float]]  # Each is [x1, y1, x2, y2, ...], in pixels.

# Borderline cases count as errors too: false positives from these lowered score thresholds, and
# labels whose detection scores under MIN_CONFIDENT_SCORE.
MIN_WORD_SCORE, MIN_LINE_SCORE = 0.5, 0.46
MIN_CONFIDENT_SCORE = 0.65
# A detection contains a label if it covers more than this fraction of the label's area.
WORD_CONTAINMENT_RATIO, LINE_CONTAINMENT_RATIO = 0.8, 0.6


def find_errors(datasets: list[str], model: ExportedModel) -> dict[str, FlatPolygons]:
    """Run `model` on the training split of each dataset. This lowers its score thresholds.

    Returns:
        The polygons of each image's errors, keyed by `get_image_key`.
    """
    decoder = model.pipeline.decoder
    if isinstance(decoder, KernelExpansion):
        decoder.word_score, decoder.line_score = MIN_WORD_SCORE, MIN_LINE_SCORE
    records = [record for dataset in datasets for record in read_split(dataset, "train")]
    errors = {}
    for record in tqdm(records, disable=None):
        layout = model.pipeline(read_record_image(record), model.run_network)
        words, lines, _ = arrange_layout(layout)
        if record.get("exact"):
            polygons = find_containment_errors(record["instances"], words)
            polygons += find_bridged_gaps(record["lines"], lines)
        else:
            detections = lines if record["unit"] == "line" else words
            polygons = find_iou_errors(record["instances"], detections)
        errors[get_image_key(record["img_path"])] = polygons
    return errors


def find_iou_errors(labels: list[Instance], detections: list[TextInstance]) -> FlatPolygons:
    """Return the labels that no high-confidence detection matches, then the false positives."""
    confident_polygons = [item.polygon for item in detections if item.score >= MIN_CONFIDENT_SCORE]
    label_outcomes = match_image(labels, confident_polygons).labels
    detection_outcomes = match_image(labels, [item.polygon for item in detections]).detections
    is_missed = ~np.isin(label_outcomes, [Outcome.HIT, Outcome.IGNORED])
    is_false_positive = detection_outcomes == Outcome.FALSE_POSITIVE
    polygons = [labels[index]["polygon"] for index in np.flatnonzero(is_missed)]
    polygons += [detections[index].polygon for index in np.flatnonzero(is_false_positive)]
    return [flatten_polygon(polygon) for polygon in polygons]


def find_containment_errors(labels: list[Instance], words: list[TextInstance]) -> FlatPolygons:
    """Return the split, merged or missed labels, then the false positives, for ink-tight labels.

    Detections include a margin, so a thin word can be correct despite a low IoU. A label is
    therefore correct if a detection contains it and no other label.
    """
    label_shapes = build_shapes([label["polygon"] for label in labels])[0]
    word_shapes = build_shapes([word.polygon for word in words])[0]
    label_indices, word_indices, areas = compute_overlaps(label_shapes, word_shapes)
    is_contained = areas > WORD_CONTAINMENT_RATIO * shapely.area(label_shapes[label_indices])
    label_counts = np.bincount(word_indices[is_contained], minlength=len(words))
    correct_indices = set(label_indices[is_contained & (label_counts[word_indices] == 1)])
    polygons = [
        label["polygon"]
        for index, label in enumerate(labels)
        if not (index in correct_indices or label["ignore"])
    ]
    false_positive_indices = np.setdiff1d(np.arange(len(words)), word_indices)
    polygons += [words[index].polygon for index in false_positive_indices]
    return [flatten_polygon(polygon) for polygon in polygons]


def find_bridged_gaps(label_polygons: list[Any], lines: list[TextInstance]) -> FlatPolygons:
    """Return a square at each gap, such as a gutter, across which a line joins labeled lines."""
    label_shapes = build_shapes(label_polygons)[0]
    line_shapes = build_shapes([line.polygon for line in lines])[0]
    label_indices, line_indices, areas = compute_overlaps(label_shapes, line_shapes)
    is_contained = areas > LINE_CONTAINMENT_RATIO * shapely.area(label_shapes[label_indices])
    label_indices, line_indices = label_indices[is_contained], line_indices[is_contained]
    squares = []
    for line_index in np.flatnonzero(np.bincount(line_indices) > 1):
        merged_shapes = label_shapes[label_indices[line_indices == line_index]]
        ordered_shapes = sorted(merged_shapes, key=lambda shape: shape.bounds)
        line_height = measure_polygon(lines[line_index].polygon)[1]
        for gap in shapely.shortest_line(ordered_shapes[:-1], ordered_shapes[1:]):
            square = gap.centroid.buffer(line_height / 2, cap_style="square")
            squares.append(flatten_polygon(shapely.get_coordinates(square)[:4]))
    return squares
