"""Classify a model's errors at IoU 0.5 by cause, as percentages of the labels."""

import argparse
from collections import Counter

import numpy as np
import shapely
from common import Labels, load_samples, print_table_header, print_table_row
from table import DATASETS, build_holotext_detector, get_label_level, resolve_split

from holotext_mm.method.geometry.polygons import compute_overlaps
from holotext_mm.scoring import Outcome, match_image
from holotext_mm.scoring.shapes import build_shapes

CAUSES = ("missed", "merged", "split", "loose", "short", "false")


def count_error_causes(labels: Labels, polygons: list[np.ndarray]) -> Counter[str]:
    """Count one cause for each unmatched label, and "false" for each false positive."""
    label_shapes = build_shapes([label["polygon"] for label in labels])[0]
    detection_shapes = build_shapes(polygons)[0]
    label_indices, detection_indices, areas = compute_overlaps(label_shapes, detection_shapes)
    contains_label = areas > 0.5 * shapely.area(label_shapes)[label_indices]
    is_inside_label = areas > 0.5 * shapely.area(detection_shapes)[detection_indices]
    label_counts = np.bincount(detection_indices[contains_label], minlength=len(polygons))
    on_text_count = len(set(detection_indices[contains_label | is_inside_label]))
    causes = Counter(false=len(polygons) - on_text_count)
    outcomes = match_image(labels, polygons).labels
    for index in np.flatnonzero(~np.isin(outcomes, [Outcome.HIT, Outcome.IGNORED])):
        containing_indices = detection_indices[contains_label & (label_indices == index)]
        fragment_count = int(np.count_nonzero(is_inside_label & (label_indices == index)))
        if len(containing_indices):
            causes["merged" if label_counts[containing_indices].max() > 1 else "loose"] += 1
        else:
            causes[("missed", "short", "split")[min(fragment_count, 2)]] += 1
    return causes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=DATASETS)
    parser.add_argument("--model", default="base", help="base (default), lite or an ONNX export")
    parser.add_argument("--threads", type=int, help="CPU threads (default: all cores)")
    args = parser.parse_args()
    detect_text = build_holotext_detector(args.model, args.threads)
    print_table_header(["dataset", *CAUSES])
    for dataset in args.datasets:
        causes, label_count = Counter[str](), 0
        for image, labels in load_samples(dataset, resolve_split(dataset, args.split)):
            causes += count_error_causes(labels, detect_text(image)[get_label_level(dataset)])
            label_count += sum(not label["ignore"] for label in labels)
        percentages = [f"{100 * causes[cause] / label_count:.1f}" for cause in CAUSES]
        print_table_row([dataset, *percentages])


if __name__ == "__main__":
    main()
