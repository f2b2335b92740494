"""NAME.json of GNHK: a list of handwritten words, each with a quad and the index of its line.

The quads follow the ink, so their edges give neither a word's direction nor its height. Each
becomes its enclosing rectangle along its line. Coordinates refer to the image after EXIF transpose.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from holotext_mm.data.formats.labels import Annotation, Sample
from holotext_mm.data.formats.polygons import parse_keyed_quad
from holotext_mm.io.text_files import locate_errors, read_json
from holotext_mm.method.geometry.fitting import compute_principal_axes, fit_enclosing_rectangles
from holotext_mm.method.geometry.polygons import (
    compute_directions,
    compute_norms,
    compute_quad_axes,
    compute_unit_vectors,
)

PLACEHOLDER_PATTERN = r"%\w+%"  # A transcript such as %math%, for ink that is not a word.
MAX_LINE_ANGLE = 0.6  # Radians. A steeper estimate is unreliable, and is replaced by 0.
MAX_WORD_GAP = 1.5  # In median word heights. A wider gap splits a line.


def read_samples(path: Path) -> list[Sample]:
    """Read the words of one image. `extra["lines"]` holds one flat rectangle per text line."""
    sample, words = Sample(path, str(path), path.stem), read_json(path)
    labels_by_line: dict[int, list[Annotation]] = defaultdict(list)
    with locate_errors(path):
        for number, word in enumerate(words, 1):
            with locate_errors(location := f"{path}: word {number}"):
                text, label_count = word["text"], len(sample.labels)
                is_placeholder = re.fullmatch(PLACEHOLDER_PATTERN, text) is not None
                sample.add_label(location, parse_keyed_quad(word["polygon"]), text, is_placeholder)
                # The slice is empty if the quad was skipped for having zero area.
                for label in sample.labels[label_count:]:
                    labels_by_line[word["line_idx"]].append(label)
    lines = []
    for labels in labels_by_line.values():
        theta = _estimate_line_angle([label.points for label in labels])
        lines += _fit_line_rectangles([label.points for label in labels if not label.ignore], theta)
        for label in labels:
            label.points = _fit_rectangle(label.points, theta)
    sample.extra["lines"] = np.reshape(lines, (-1, 8))
    return [sample]


def _estimate_line_angle(polygons: list[np.ndarray]) -> float:
    """Return a line's direction in radians, from its word centers or else its words' own axes."""
    if len(polygons) > 2:
        centers = np.array([polygon.mean(axis=0) for polygon in polygons])
        (theta,), _ = compute_principal_axes(centers, np.zeros(len(centers), int))
    else:
        theta = compute_directions(np.sum([_find_rightward_axis(quad) for quad in polygons], 0))
    return float(theta) if abs(theta) <= MAX_LINE_ANGLE else 0.0


def _find_rightward_axis(quad: np.ndarray) -> np.ndarray:
    """Return the (2,) vector between opposite edge midpoints that is nearest to the x axis."""
    quad = np.resize(quad, (4, 2))  # A quad whose first and last corner coincide has three points.
    axes = compute_quad_axes(np.array([np.roll(quad, shift, axis=0) for shift in range(4)]))
    return axes[np.abs(compute_directions(axes)).argmin()]


def _fit_rectangle(points: np.ndarray, theta: float) -> np.ndarray:
    """Return the (4, 2) rectangle along `theta` that encloses (N, 2) `points`."""
    return fit_enclosing_rectangles(points, np.zeros(len(points), int), np.array([theta]))[0]


def _fit_line_rectangles(polygons: list[np.ndarray], theta: float) -> list[np.ndarray]:
    """Split the words of one line at wide gaps, and return a (4, 2) rectangle for each run."""
    if not polygons:
        return []
    direction = compute_unit_vectors(theta)
    boxes = np.array([_fit_rectangle(polygon, theta) for polygon in polygons])
    boxes = boxes[np.argsort(boxes[:, 0] @ direction)]
    gaps = (boxes[1:, 0] - boxes[:-1, 1]) @ direction
    max_gap = MAX_WORD_GAP * np.median(compute_norms(boxes[:, 3] - boxes[:, 0]))
    runs = np.split(boxes, np.flatnonzero(gaps > max_gap) + 1)
    return [_fit_rectangle(run.reshape(-1, 2), theta) for run in runs]
