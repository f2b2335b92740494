"""Measure a default `Detector`: benchmark scores, characters, angles and rotated images."""

import argparse
from collections.abc import Iterator
from itertools import islice
from typing import Any

import cv2
import numpy as np
import shapely
from common import Labels, Sample, load_samples

from holotext_mm import Detector, Result
from holotext_mm.data.render import Renderer
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.polygons import (
    build_shapes,
    compute_angles,
    compute_overlaps,
    cut_equal_cells,
)
from holotext_mm.scoring import match_image, summarize

# The label level and the protocol of each dataset.
DATASETS = dict(
    icdar2015=("word", "iou"),
    msra_td500=("line", "iou"),
    totaltext=("word", "iou"),
    icdar2013=("word", "deteval"),
)
SAMPLE_COUNT = 30  # Images per dataset or scene type, for `direction` and `rendered`.
RENDERED_SIDE = 800  # In pixels.


def print_scores(title: str, matches: list[Any]) -> None:
    scores = ", ".join(f"{name} {100 * value:.1f}" for name, value in summarize(matches).items())
    print(f"{title}: {scores}", flush=True)


def match_result(labels: Labels, result: Result, level: str, protocol: str = "iou") -> Any:
    polygons = [instance.polygon for instance in result.get_instances(level)]
    return match_image(labels, polygons, protocol)


def find_matched_pairs(
    labels: Labels, detections: list[Any]
) -> Iterator[tuple[dict[str, Any], Any]]:
    """Yield each (non-ignored label, detection) pair whose IoU exceeds 0.5."""
    labels = [label for label in labels if not label["ignore"]]
    label_shapes = build_shapes([np.reshape(label["polygon"], (-1, 2)) for label in labels])
    detection_shapes = build_shapes([detection.polygon for detection in detections])
    overlaps = compute_overlaps(label_shapes, detection_shapes)
    for label_index, detection_index, intersection in zip(*overlaps):
        area_sum = label_shapes[label_index].area + detection_shapes[detection_index].area
        if intersection > 0.5 * (area_sum - intersection):
            yield labels[label_index], detections[detection_index]


def count_located_chars(quads: np.ndarray, label: dict[str, Any]) -> int:
    """Count the labelled characters that contain the center of exactly one of `quads`."""
    char_shapes = shapely.polygons(np.reshape(label["char_polygons"], (-1, 1, 4, 2)))
    return int((shapely.contains_xy(char_shapes, quads.mean(1)).sum(1) == 1).sum())


def compute_label_angle(label: dict[str, Any]) -> float:
    """Return the angle in degrees of a label whose first vertex is the text's top left."""
    return compute_angles([np.reshape(label["polygon"], (-1, 2))])[0]


def rotate_sample(image: np.ndarray, labels: Labels, degrees: int) -> Sample:
    """Rotate a sample counterclockwise, on a canvas that fits the entire image."""
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    rotation, size = matrix[:, :2], image.shape[1::-1]
    canvas_size = np.abs(rotation) @ size
    matrix[:, 2] = canvas_size / 2 - rotation @ size / 2
    rotated_labels = [
        label | dict(polygon=np.reshape(label["polygon"], (-1, 2)) @ rotation.T + matrix[:, 2])
        for label in labels
    ]
    return cv2.warpAffine(image, matrix, canvas_size.round().astype(int)), rotated_labels


def measure_benchmarks(detector: Detector, split: str) -> None:
    """Print each dataset's scores, the line angle error and the character count accuracy."""
    angle_errors, char_count_errors = [], []
    for dataset, (level, protocol) in DATASETS.items():
        matches = []
        for image, labels in load_samples(dataset, split):
            result = detector(image)
            matches.append(match_result(labels, result, level, protocol))
            if dataset == "msra_td500":
                for label, line in find_matched_pairs(labels, result.lines):
                    polygon = normalize_point_order(label["polygon"])
                    expected_angle = compute_angles([polygon])[0]  # type: ignore[list-item]
                    angle_errors.append(abs((line.angle - expected_angle + 90) % 180 - 90))
            if dataset == "icdar2013":
                for label, word in find_matched_pairs(labels, result.words):
                    if label["text"].isalnum():
                        char_count_errors.append(abs(len(word.chars) - len(label["text"])))
        is_partial = split == "test" and dataset in ("totaltext", "icdar2013")
        note = " (half of its test split)" if is_partial else ""
        print_scores(f"{dataset}{note}, {level}s, {protocol}", matches)
    print(f"msra_td500 median angle error: {np.median(angle_errors):.2f} degrees")
    exact, within_one = (100 * np.mean(np.array(char_count_errors) <= limit) for limit in (0, 1))
    print(f"icdar2013 character count: exact {exact:.1f}%, within one {within_one:.1f}%")


def measure_char_positions(detector: Detector, split: str) -> None:
    """Compare with the character boxes of ICDAR 2003's validation split, regardless of `split`."""
    located_counts, total_count = np.zeros(3), 0
    for image, labels in load_samples("icdar2003", "val"):
        for label, word in find_matched_pairs(labels, detector(image).words):
            char_count = len(label["char_polygons"])
            variants = (
                np.array([char.polygon for char in word.chars]),
                cut_equal_cells(word.polygon, len(word.chars)),
                cut_equal_cells(word.polygon, char_count),
            )
            located_counts += [count_located_chars(quads, label) for quads in variants]
            total_count += char_count
    predicted, equal_by_prediction, equal_by_transcript = 100 * located_counts / total_count
    print(
        f"icdar2003 characters that contain exactly one centre: predicted {predicted:.1f}%, "
        f"equal cells by predicted count {equal_by_prediction:.1f}%, "
        f"equal cells by transcript length {equal_by_transcript:.1f}%"
    )


def measure_rotation_robustness(detector: Detector, split: str) -> None:
    """Print MSRA-TD500 scores in steps of 30°, on every fourth image of the test split."""
    samples = list(load_samples("msra_td500", split))[:: 4 if split == "test" else 1]
    for degrees in range(0, 360, 30):
        rotated = (rotate_sample(*sample, degrees) for sample in samples)
        matches = [match_result(labels, detector(image), "line") for image, labels in rotated]
        print_scores(f"msra_td500 rotated by {degrees}", matches)


def measure_direction_accuracy(detector: Detector, split: str) -> None:
    """Print the percentage of matched words that have their label's reading direction."""
    for dataset in ("funsd", "icdar2013", "pages_charts"):
        samples = list(islice(load_samples(dataset, split), SAMPLE_COUNT))
        if dataset == "pages_charts":  # Only the steep words, such as axis titles.
            samples = [
                (image, [label for label in labels if 45 < abs(compute_label_angle(label)) < 135])
                for image, labels in samples
            ]
        for degrees in (0,) if dataset == "pages_charts" else (0, 90, 180):
            is_correct = [
                np.cos(np.radians(word.angle - compute_label_angle(label))) > 0
                for image, labels in (rotate_sample(*sample, degrees) for sample in samples)
                for label, word in find_matched_pairs(labels, detector(image).words)
            ]
            percentage = 100 * np.mean(is_correct)
            print(f"{dataset} rotated by {degrees}: {percentage:.1f}% of {len(is_correct)} words")


def measure_rendered_text(detector: Detector, split: str) -> None:
    """Print word and character scores on held-out fonts, at font sizes of 14 to 40 pixels."""
    first_seed = 2**31 + (10**6 if split == "test" else 0)  # Training uses seeds below 2**31.
    size = (RENDERED_SIDE, RENDERED_SIDE)
    for scene_type in ("page", "scene"):
        renderer = Renderer(size, {scene_type: 1}, fonts="held_out", text_height=(14, 40))
        word_matches, char_matches = list[Any](), list[Any]()
        for scene in map(renderer.render, range(first_seed, first_seed + SAMPLE_COUNT)):
            result = detector(scene.image)
            for matches, level, polygons in (
                (word_matches, "word", [word.polygon for word in scene.words]),
                (char_matches, "char", [char for word in scene.words for char in word.chars]),
            ):
                # Text that crosses the image border is ignored.
                labels = [
                    dict(polygon=points, ignore=points.min() < 0 or points.max() > RENDERED_SIDE)
                    for points in polygons
                ]
                matches.append(match_result(labels, result, level))
        print_scores(f"rendered {scene_type}s, words", word_matches)
        print_scores(f"rendered {scene_type}s, characters", char_matches)


MEASUREMENTS = dict(
    benchmarks=measure_benchmarks,
    positions=measure_char_positions,
    rotation=measure_rotation_robustness,
    direction=measure_direction_accuracy,
    rendered=measure_rendered_text,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--model", help="base (default), lite or an ONNX export")
    args = parser.parse_args()
    detector = Detector(args.model)
    for name in args.parts:
        MEASUREMENTS[name](detector, args.split)


if __name__ == "__main__":
    main()
