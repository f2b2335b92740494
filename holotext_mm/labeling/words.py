"""Predict word labels for labeled lines that have no transcript.

Line labels alone supervise the word map only on background, and the decoder drops a line that
contains no word.
"""

from typing import Any

import numpy as np

from holotext_mm.io.annotations import build_instance_entry
from holotext_mm.labeling.derived_datasets import Instance, flatten_polygon
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import Array, cut_polygon, measure_polygon
from holotext_mm.method.maps import SIZE_DIVISOR
from holotext_mm.method.multiscale.tiles import predict_maps, rescale_image
from holotext_mm.runtime.model import ExportedModel
from holotext_mm.visualization.crops import rectify_text

MIN_SCORE = 0.3  # Low, because the line label guarantees that there is text.
MIN_COVERAGE = 0.7  # If the words cover less of a line's length, some were missed.

# In pixels.
INPUT_TEXT_HEIGHT = 28  # Each line is resized to this height for the model.
MIN_TEXT_HEIGHT = 4  # The model is not run on a smaller line.
TILE_STEP = 1280

# In text heights.
CROP_MARGIN = 0.6  # On every side of a line.
MIN_DETECTION_LENGTH = 0.25
MAX_SINGLE_WORD_LENGTH = 3.0  # Below MIN_COVERAGE, a line up to this length counts as one word.
MIN_LABEL_LENGTH = 1.05  # Training takes the longer side of a label as its reading direction.


def predict_word_labels(
    image: Array, instances: list[Instance], model: ExportedModel
) -> dict[str, Any]:
    """Split the labeled lines of an (H, W, 3) RGB image into the words that `model` detects.

    Returns:
        The record fields `instances` (now words) and `lines`. A long line whose words cover less
        than MIN_COVERAGE of it becomes one ignored word.
    """
    words, lines = [], []
    for instance in instances:
        line = normalize_point_order(instance["polygon"])
        if line is None or instance["ignore"]:
            words.append(instance)
            continue
        lines.append(flatten_polygon(line))
        length, height = measure_polygon(line)
        is_legible = height >= MIN_TEXT_HEIGHT
        spans = predict_word_spans(image, line, model) if is_legible else np.zeros((0, 2))
        if np.diff(spans).sum() < MIN_COVERAGE:
            words.append(instance | dict(ignore=length > MAX_SINGLE_WORD_LENGTH * height))
            continue
        missing_lengths = (MIN_LABEL_LENGTH * height / length - np.diff(spans)).clip(0)
        spans += missing_lengths * [-0.5, 0.5]
        for span in spans:
            words.append(build_instance_entry(cut_polygon(line, span)[0].round(1), False))
    return dict(instances=words, lines=lines)


def predict_word_spans(image: Array, line: Array, model: ExportedModel) -> Array:
    """Return the (word_count, 2) start and end of each word, as fractions of the line's length."""
    length, height = measure_polygon(line)
    crop = rescale_image(rectify_text(image, line, CROP_MARGIN), INPUT_TEXT_HEIGHT / height)
    maps = predict_maps(model.run_network, crop, TILE_STEP, SIZE_DIVISOR)
    extents = []
    for word in model.pipeline.with_min_score(MIN_SCORE).decode(maps).words:
        # In text heights, from the top left of the line.
        xs, ys = (word.polygon / INPUT_TEXT_HEIGHT - CROP_MARGIN).T
        if ys.min() < 0.5 < ys.max():  # Otherwise the word belongs to an adjacent line.
            extents.append((xs.min(), xs.max()))
    spans = (np.reshape(sorted(extents), (-1, 2)) * height / length).clip(0, 1)
    return spans[(spans[:, 1] - spans[:, 0]) * length > MIN_DETECTION_LENGTH * height]
