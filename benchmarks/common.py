"""Sample loading, the RapidOCR baseline and table output, shared by the benchmark scripts."""

import argparse
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from holotext_mm.data.splits import read_record_image, read_split

Labels = list[dict[str, Any]]
Sample = tuple[np.ndarray, Labels]  # An (H, W, 3) RGB image and its labels.


def load_samples(dataset: str, split: str, max_count: int | None = None) -> Iterator[Sample]:
    """Yield the samples of a split, or `max_count` evenly spaced ones.

    ICDAR 2003's validation split substitutes for that of ICDAR 2013.
    """
    records = read_split(
        "icdar2003" if (dataset, split) == ("icdar2013", "val") else dataset, split
    )
    count = min(max_count or len(records), len(records))
    for index in range(count):
        record = records[index * len(records) // count]
        yield read_record_image(record), record["instances"]


def build_comparison_parser(
    description: str | None, datasets: Sequence[str]
) -> argparse.ArgumentParser:
    """Return a parser with the options of a comparison against RapidOCR's full pipeline."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--model", help="base (default), lite or an ONNX export")
    parser.add_argument("--images", type=int, help="evenly spaced images per dataset")
    parser.add_argument("--datasets", nargs="+", choices=datasets, default=datasets)
    parser.add_argument("--threads", type=int, help="threads of each engine (default: all cores)")
    return parser


def build_rapidocr(thread_count: int | None = None) -> Callable[..., Any]:
    """Return RapidOCR's pipeline as a function of an RGB image and RapidOCR's call options."""
    from rapidocr import RapidOCR  # After holotext_mm, which disables ONNX Runtime's telemetry.

    engine = RapidOCR(
        params={
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": thread_count or -1,
        }
    )
    return lambda image, **options: engine(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), **options)


def get_rapidocr_text(output: Any) -> str:
    """Return the recognized lines of a RapidOCR result, joined by newlines."""
    return "\n".join(getattr(output, "txts", None) or ())


def normalize_text(text: str) -> str:
    """Apply NFKC and case folding, and replace typographic apostrophes."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def extract_words(text: str) -> list[str]:
    """Return the normalized words of `text`, without leading and trailing punctuation."""
    words = []
    for token in normalize_text(text).split():
        if indices := [index for index, char in enumerate(token) if char.isalnum()]:
            words.append(token[indices[0] : indices[-1] + 1])
    return words


def print_table_header(headings: Sequence[str]) -> None:
    """Print the header of a Markdown table."""
    print_table_row(headings)
    print("|---" * len(headings) + "|")


def print_table_row(cells: Iterable[object]) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
