"""Measure the labelled text that `Redactor` leaks, compared with covering RapidOCR's boxes."""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
from common import (
    Labels,
    build_comparison_parser,
    build_rapidocr,
    extract_words,
    get_rapidocr_text,
    load_samples,
    print_table_header,
    print_table_row,
)
from PIL import Image

from holotext_mm import Redactor
from holotext_mm.io.image_writing import write_image_with_checksum
from holotext_mm.method.geometry.point_order import normalize_point_order
from holotext_mm.method.geometry.rasterization import rasterize_quads, split_into_quads

DATASETS = ("pages_pdf", "pages_web", "pages_charts", "funsd", "sroie", "wildreceipt", "xfund_zh")
MIN_COVERAGE = 0.85  # A label with a smaller fraction of its area covered counts as a leak.


def rasterize_polygons(
    polygons: list[list[float]], shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the polygon index and the flat pixel index of each pixel inside a polygon."""
    normalized = [points for points in map(normalize_point_order, polygons) if points is not None]
    quads, polygon_indices = split_into_quads(normalized)
    quad_indices, pixel_indices = rasterize_quads(quads, shape)
    return polygon_indices[quad_indices], pixel_indices


def measure_coverage(labels: Labels, mask: np.ndarray) -> list[int]:
    """Return the counts of leaked labels, scored labels, masked pixels and labelled pixels."""
    shape = mask.shape[0], mask.shape[1]
    scored_polygons = [label["polygon"] for label in labels if not label["ignore"]]
    label_indices, pixel_indices = rasterize_polygons(scored_polygons, shape)
    areas = np.bincount(label_indices)
    is_leaked = np.bincount(label_indices, mask.ravel()[pixel_indices]) < MIN_COVERAGE * areas
    labeled_pixels = np.unique(rasterize_polygons([label["polygon"] for label in labels], shape)[1])
    return [is_leaked.sum(), int((areas > 0).sum()), mask.sum(), len(labeled_pixels)]


def compare_leaks(args: argparse.Namespace) -> None:
    """Print a table of the leaked labels and the covered area on each dataset."""
    redactor, rapidocr = Redactor(args.model, threads=args.threads), build_rapidocr(args.threads)

    def compute_baseline_mask(image: np.ndarray) -> np.ndarray:
        boxes = getattr(rapidocr(image), "boxes", None)
        mask = np.zeros(image.shape[:2], bool)
        _, pixel_indices = rasterize_polygons([] if boxes is None else list(boxes), image.shape[:2])
        mask.ravel()[pixel_indices] = True
        return mask

    headings = ["leaked, ours", "RapidOCR", "area, ours", "RapidOCR", "ms per image, ours"]
    print_table_header(["dataset", "labels", *headings])
    for dataset in args.datasets:
        counts, seconds = np.zeros((2, 4)), []
        for image, labels in load_samples(dataset, args.split, args.images):
            start_time = time.perf_counter()
            mask = redactor.mask(image)
            seconds.append(time.perf_counter() - start_time)
            baseline_mask = compute_baseline_mask(image)
            counts += [measure_coverage(labels, mask), measure_coverage(labels, baseline_mask)]
        leak_counts, label_counts, masked_areas, labeled_areas = counts.T
        cells = [f"{ratio:.2%}" for ratio in leak_counts / label_counts]
        cells += [f"{ratio:.2f}" for ratio in masked_areas / labeled_areas]
        cells.append(f"{1000 * np.mean(seconds):.0f}")
        print_table_row([dataset, f"{label_counts[0]:.0f}", *cells])


def measure_erasure(args: argparse.Namespace) -> None:
    """Print how many words RapidOCR recognizes on ICDAR 2013 before and after erasing."""
    redactor = Redactor(args.model, threads=args.threads, erase=True)
    rapidocr = build_rapidocr(args.threads)
    before_count = surviving_count = after_count = 0
    for index, (image, _) in enumerate(load_samples("icdar2013", args.split, args.images)):
        erased = redactor(image)
        words_before = Counter(extract_words(get_rapidocr_text(rapidocr(image))))
        words_after = Counter(extract_words(get_rapidocr_text(rapidocr(erased))))
        before_count += words_before.total()
        surviving_count += (words_before & words_after).total()
        after_count += words_after.total()
        if args.draw:
            comparison = Image.fromarray(np.hstack([image, erased]))
            write_image_with_checksum(comparison, args.draw / f"{index}.jpg")
    print(
        f"icdar2013: RapidOCR recognises {before_count} words before erasing, and "
        f"{surviving_count} of them ({surviving_count / max(before_count, 1):.1%}) afterwards, "
        f"among {after_count} words in total"
    )


MEASUREMENTS = dict(cover=compare_leaks, erase=measure_erasure)


def main() -> None:
    parser = build_comparison_parser(__doc__, DATASETS)
    parser.add_argument("--parts", nargs="+", choices=MEASUREMENTS, default=list(MEASUREMENTS))
    parser.add_argument(
        "--draw", type=Path, metavar="DIR", help="write each image before and after erasing to DIR"
    )
    args = parser.parse_args()
    for name in args.parts:
        MEASUREMENTS[name](args)


if __name__ == "__main__":
    main()
