"""Compare the bundled models with the baseline, PP-OCRv6 small, all with default options.

The baseline needs `pip install rapidocr==3.10.0`. Times are from a decoded image to polygons. A
speedup is relative to the baseline's network alone, with denormal floats flushed to zero.
"""

import argparse
import hashlib
import importlib.metadata
import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from common import Labels, Sample, load_samples, print_table_header, print_table_row

from holotext_mm import Detector
from holotext_mm.io.atomic_write import write_atomically
from holotext_mm.runtime.session import count_usable_cores
from holotext_mm.scoring import match_image, summarize
from holotext_mm.scoring.shapes import build_shapes

# These have no test split, so their validation split is always scored.
VALIDATION_DATASETS = ("mlt17", "gnhk_original", "ctw1500")
DATASETS = (
    *("funsd", "wildreceipt", "sroie", "xfund_zh", "chime", "tapuscorpus", "poilus", "mtwi"),
    *("pages_pdf", "pages_web", "pages_charts"),
    *("icdar2015", "msra_td500", "totaltext", "icdar2013"),
    *VALIDATION_DATASETS,
)
WORD_DATASETS = (
    *("funsd", "pages_pdf", "pages_web", "pages_charts"),
    *("icdar2015", "totaltext", "icdar2013", "mlt17", "gnhk_original"),
)
BASELINE = "baseline"
BASELINE_NETWORK = "baseline network"
BASELINE_MODEL_FILE = "rapidocr/models/PP-OCRv6_det_small.onnx"
# Consecutive images per detector. Taking turns cancels drift in the machine's speed.
BATCH_SIZE = 10
MIN_COVERAGE = 0.5  # A label is covered if detections overlap this fraction of its area.

Detections = dict[str, list[np.ndarray]]  # Polygons by level.
DetectFunction = Callable[[np.ndarray], Detections]


def get_label_level(dataset: str) -> str:
    return "word" if dataset in WORD_DATASETS else "line"


def resolve_split(dataset: str, split: str) -> str:
    return "val" if dataset in VALIDATION_DATASETS else split


def compute_coverage(labels: Labels, polygons: list[np.ndarray]) -> np.ndarray:
    """Return for each non-ignored label the fraction of its area that `polygons` cover."""
    label_shapes = build_shapes([label["polygon"] for label in labels if not label["ignore"]])[0]
    label_shapes = label_shapes[shapely.area(label_shapes) > 0]
    detection_shapes = build_shapes(polygons)[0]
    label_indices, detection_indices = shapely.STRtree(detection_shapes).query(label_shapes)
    # Words have edges in common with their lines. Without a grid, such a union can be invalid.
    unions = [
        shapely.union_all(detection_shapes[detection_indices[label_indices == i]], grid_size=1e-3)
        for i in range(len(label_shapes))
    ]
    return shapely.area(shapely.intersection(label_shapes, unions)) / shapely.area(label_shapes)


@dataclass
class Evaluation:
    """The accumulated accuracy of one detector on one dataset."""

    matches: list[Any] = field(default_factory=list)
    is_covered: list[bool] = field(default_factory=list)

    def add_image(self, dataset: str, labels: Labels, detections: Detections) -> None:
        if (level := get_label_level(dataset)) in detections:
            protocol = "deteval" if dataset == "icdar2013" else "iou"
            self.matches.append(match_image(labels, detections[level], protocol))
        polygons = list(itertools.chain(*detections.values()))
        self.is_covered += list(compute_coverage(labels, polygons) >= MIN_COVERAGE)


def build_holotext_detector(model: str, thread_count: int | None = None) -> DetectFunction:
    detector = Detector(model, threads=thread_count)

    def detect_text(image: np.ndarray) -> Detections:
        result = detector(image)
        return {
            level: [instance.polygon for instance in result.get_instances(level)]
            for level in ("word", "line")
        }

    return detect_text


class BaselineDetector:
    """RapidOCR's text detection, in the fastest session that ONNX Runtime gives its network.

    Create it before any other session: only the first one in a process can make the calling thread
    flush denormal floats, which otherwise triple the network's time on some Intel processors.

    Args:
        thread_count: The number of CPU threads, or None for all usable cores.
        cache_directory: Where `read_or_detect` stores boxes, or None for no cache.

    Attributes:
        network_seconds: The total time spent in the network.
    """

    def __init__(self, thread_count: int | None, cache_directory: Path | None) -> None:
        import onnxruntime as ort
        from rapidocr import RapidOCR

        distribution = importlib.metadata.distribution("rapidocr")
        options = ort.SessionOptions()
        options.intra_op_num_threads = thread_count or count_usable_cores()
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        model_path = str(distribution.locate_file(BASELINE_MODEL_FILE))
        self._session = ort.InferenceSession(model_path, options, ["CPUExecutionProvider"])
        self._engine = RapidOCR(params={"Global.log_level": "error"})
        self._engine._load_det_model().session = self._run_network
        self._cache_directory, self._version = cache_directory, distribution.version
        self.network_seconds = 0.0

    def _run_network(self, batch: np.ndarray) -> np.ndarray:
        start_time = time.perf_counter()
        outputs = self._session.run(None, {self._session.get_inputs()[0].name: batch})
        self.network_seconds += time.perf_counter() - start_time
        return outputs[0]

    def __call__(self, image: np.ndarray) -> Detections:
        bgr_image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        boxes = self._engine(bgr_image, use_cls=False, use_rec=False).boxes
        return dict(line=[] if boxes is None else list(boxes))

    def read_or_detect(self, image: np.ndarray) -> Detections:
        """Return the cached boxes of these pixels, or detect and store them."""
        if self._cache_directory is None:
            return self(image)
        digest = hashlib.sha256(repr(image.shape).encode() + image.tobytes()).hexdigest()
        path = self._cache_directory / f"{self._version}-{digest}.npy"
        if not path.is_file():
            self._cache_directory.mkdir(parents=True, exist_ok=True)
            boxes = np.reshape(self(image)["line"], (-1, 4, 2))
            with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
                np.save(file, boxes)
        return dict(line=list(np.load(path)))


def evaluate_detectors(
    detectors: dict[str, DetectFunction], dataset: str, samples: Iterable[Sample]
) -> tuple[dict[str, Evaluation], int]:
    """Return each detector's accuracy on `samples`, and the number of images."""
    evaluations, image_count = {model: Evaluation() for model in detectors}, 0
    for image, labels in samples:
        for model, detect_text in detectors.items():
            detections = getattr(detect_text, "read_or_detect", detect_text)(image)
            evaluations[model].add_image(dataset, labels, detections)
        image_count += 1
    return evaluations, image_count


def time_detectors(
    detectors: dict[str, DetectFunction], images: list[np.ndarray]
) -> dict[str, float]:
    """Return the mean seconds per image of each detector, and of the baseline's network alone."""
    seconds = dict.fromkeys(detectors, 0.0)
    for detect_text in detectors.values():
        detect_text(images[-1])  # Untimed warm-up.
    baseline = detectors.get(BASELINE)
    if isinstance(baseline, BaselineDetector):
        baseline.network_seconds = 0.0
    for start in range(0, len(images), BATCH_SIZE):
        for model, detect_text in detectors.items():
            start_time = time.perf_counter()
            for image in images[start : start + BATCH_SIZE]:
                detect_text(image)
            seconds[model] += time.perf_counter() - start_time
    if isinstance(baseline, BaselineDetector):
        seconds[BASELINE_NETWORK] = baseline.network_seconds
    return {model: total / len(images) for model, total in seconds.items()}


def format_accuracy_cells(evaluations: dict[str, Evaluation]) -> dict[str, str]:
    """Return the F scores and the coverages, by column heading."""
    f_scores, coverages = {}, {}
    for model, evaluation in evaluations.items():
        matches = evaluation.matches
        f_scores[f"{model} F"] = f"{100 * summarize(matches)['hmean']:.1f}" if matches else ""
        coverages[f"{model} covered"] = f"{100 * np.mean(evaluation.is_covered):.1f}"
    return f_scores | coverages


def format_timing_cells(seconds: dict[str, float]) -> dict[str, str]:
    """Return the times and the speedups over the baseline's network, by column heading."""
    cells = {f"{model} ms": f"{1000 * value:.0f}" for model, value in seconds.items()}
    if BASELINE_NETWORK in seconds:
        for model, value in seconds.items():
            if model not in (BASELINE, BASELINE_NETWORK):
                cells[f"{model} speedup"] = f"{seconds[BASELINE_NETWORK] / value:.1f}"
    return cells


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=DATASETS)
    parser.add_argument(
        "--models",
        nargs="+",
        default=["base", "lite", BASELINE],
        help="any of base, lite, baseline and ONNX exports",
    )
    parser.add_argument(
        "--images",
        type=int,
        help="score the first IMAGES of each dataset (default: all); 0 skips scoring",
    )
    parser.add_argument(
        "--timed-images",
        type=int,
        default=10,
        metavar="N",
        help="time the first N images of each dataset (default: 10); 0 skips timing",
    )
    parser.add_argument("--threads", type=int, help="threads of each detector (default: all cores)")
    parser.add_argument(
        "--baseline-cache",
        type=Path,
        metavar="DIRECTORY",
        help="store the baseline's boxes here and reuse them for scoring, never for timing",
    )
    args = parser.parse_args()
    for flag, count in ("--images", args.images), ("--timed-images", args.timed_images):
        if count is not None and count < 0:
            parser.error(f"{flag} must be >= 0, got {count}")
    return args


def main() -> None:
    args = parse_arguments()
    baseline = None
    if BASELINE in args.models:
        baseline = BaselineDetector(args.threads, args.baseline_cache)
    detectors: dict[str, DetectFunction] = {
        model: baseline
        if baseline and model == BASELINE
        else build_holotext_detector(model, args.threads)
        for model in args.models
    }
    for row_index, dataset in enumerate(args.datasets):
        split = resolve_split(dataset, args.split)
        cells = dict(dataset=dataset)
        if args.images != 0:
            samples = itertools.islice(load_samples(dataset, split), args.images)
            evaluations, image_count = evaluate_detectors(detectors, dataset, samples)
            cells |= dict(images=str(image_count)) | format_accuracy_cells(evaluations)
        if args.timed_images:
            samples = itertools.islice(load_samples(dataset, split), args.timed_images)
            cells |= format_timing_cells(time_detectors(detectors, [image for image, _ in samples]))
        if row_index == 0:
            print_table_header(list(cells))
        print_table_row(cells.values())


if __name__ == "__main__":
    main()
