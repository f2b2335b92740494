"""Compare the word recall and the time of `Reader` and RapidOCR, both with default options.

Case and surrounding punctuation are ignored, because the labels of several datasets omit them.
"""

import argparse
import time
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
from common import (
    Labels,
    build_comparison_parser,
    build_rapidocr,
    extract_words,
    get_rapidocr_text,
    load_samples,
    normalize_text,
    print_table_header,
    print_table_row,
)

from holotext_mm import Reader

DATASETS = (
    *("icdar2015", "totaltext", "icdar2013", "funsd", "sroie", "wildreceipt", "xfund_zh"),
    *("chime", "pages_pdf", "pages_web", "pages_charts"),
)
UNSPACED_DATASETS = ("wildreceipt", "xfund_zh")  # Their labels are phrases without spaces.
ROTATION_DATASETS = ("funsd", "pages_pdf")


def count_recognized_words(dataset: str, labels: Labels, text: str) -> tuple[int, int]:
    """Return how many labelled words of an image occur in `text`, and how many there are."""
    transcripts = [label.get("text") or "" for label in labels if not label["ignore"]]
    if dataset in UNSPACED_DATASETS:
        phrases = ("".join(transcript.split()) for transcript in transcripts)
        expected = Counter(word for phrase in phrases for word in extract_words(phrase))
        unspaced_text = normalize_text("".join(text.split()))
        actual = Counter({word: unspaced_text.count(word) for word in expected})
    else:
        expected = Counter(extract_words(" ".join(transcripts)))
        actual = Counter(extract_words(text))
    return (expected & actual).total(), expected.total()


def compare_word_recall(reader: Reader, args: argparse.Namespace) -> None:
    """Print a table of both engines' word recall and time on each dataset."""
    rapidocr = build_rapidocr(args.threads)
    engines = [lambda image: reader(image).text, lambda image: get_rapidocr_text(rapidocr(image))]
    headings = ["word recall, ours", "RapidOCR", "ms per image, ours", "RapidOCR", "speedup"]
    print_table_header(["dataset", "images", *headings])
    recalls: list[np.ndarray] = []
    for dataset in args.datasets:
        word_counts, seconds, image_count = np.zeros((2, 2)), np.zeros(2), 0
        for image, labels in load_samples(dataset, args.split, args.images):
            for index, read_text in enumerate(engines):
                if not (recalls or image_count):
                    read_text(image)  # Untimed warm-up.
                start_time = time.perf_counter()
                text = read_text(image)
                seconds[index] += time.perf_counter() - start_time
                word_counts[index] += count_recognized_words(dataset, labels, text)
            image_count += 1
        recalls.append(100 * word_counts[:, 0] / word_counts[:, 1].clip(1))
        recall_cells = [f"{recall:.1f}" for recall in recalls[-1]]
        time_cells = [f"{1000 * total / image_count:.0f}" for total in seconds]
        speedup = f"{seconds[1] / seconds[0]:.1f}"
        print_table_row([dataset, image_count, *recall_cells, *time_cells, speedup])
    print_table_row(["mean", "", *(f"{recall:.1f}" for recall in np.mean(recalls, 0)), *[""] * 3])


def measure_rotation_consistency(reader: Reader, args: argparse.Namespace) -> None:
    """Print the percentage of a page's word sequence that changes when the page is rotated."""
    for dataset in ROTATION_DATASETS:
        if dataset not in args.datasets:
            continue
        changed_counts, word_count = np.zeros(3), 0
        for image, _ in load_samples(dataset, args.split, args.images):
            expected, *rotated = (reader(np.rot90(image, -k)).text.split() for k in range(4))
            for index, actual in enumerate(rotated):
                matcher = SequenceMatcher(None, expected, actual, autojunk=False)
                matching_count = sum(block.size for block in matcher.get_matching_blocks())
                changed_counts[index] += max(len(expected), len(actual)) - matching_count
            word_count += len(expected)
        changes = ", ".join(f"{value:.2f}%" for value in 100 * changed_counts / max(word_count, 1))
        print(f"{dataset}, words that differ when rotated by 90, 180 and 270 degrees: {changes}")


def count_unread_pages(reader: Reader, args: argparse.Namespace) -> None:
    """Print our word recall, and how many pages of each dataset have unread lines."""
    print_table_header(["dataset", "images", "word recall", "images with unread lines"])
    for dataset in args.datasets:
        word_counts, unread_flags = np.zeros(2), []
        for image, labels in load_samples(dataset, args.split, args.images):
            reading = reader(image)
            word_counts += count_recognized_words(dataset, labels, reading.text)
            unread_flags.append(bool(reading.unread_lines))
        recall = f"{100 * word_counts[0] / max(word_counts[1], 1):.1f}"
        print_table_row([dataset, len(unread_flags), recall, sum(unread_flags)])


MEASUREMENTS = dict(
    compare=compare_word_recall, turned=measure_rotation_consistency, unread=count_unread_pages
)


def main() -> None:
    parser = build_comparison_parser(__doc__, DATASETS)
    parser.add_argument("--parts", nargs="+", choices=MEASUREMENTS, default=["compare", "turned"])
    parser.add_argument("--recogniser", help="ONNX file of a recognizer, which runs in float32")
    args = parser.parse_args()
    reader = Reader(args.model, threads=args.threads, recogniser=args.recogniser)
    for name in args.parts:
        MEASUREMENTS[name](reader, args)


if __name__ == "__main__":
    main()
