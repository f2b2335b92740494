"""`holotext label_words`: split the labeled lines of each dataset into words, as DATASET_words."""

import argparse
from typing import Any

import cv2
import numpy as np

from holotext_mm.data.splits import read_split
from holotext_mm.labeling.derived_datasets import Instance, write_derived_dataset
from holotext_mm.labeling.transcript_alignment import align_transcripts
from holotext_mm.labeling.words import predict_word_labels
from holotext_mm.paths import resolve_model_path
from holotext_mm.runtime.model import ExportedModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("datasets", nargs="+", metavar="DATASET", help="dataset name or directory")
    method_group = parser.add_mutually_exclusive_group()
    method_group.add_argument(
        "--photos",
        action="store_true",
        help="the images are not dark text on light pages: keep only Chinese lines as words",
    )
    method_group.add_argument(
        "--model", help="split with this model (base, lite or an ONNX export), not by transcript"
    )


def run_command(args: argparse.Namespace) -> int:
    model = None
    if args.model is not None:
        model = ExportedModel(resolve_model_path(args.model), "cpu", None)

    def label_words(image: np.ndarray, instances: list[Instance]) -> dict[str, Any]:
        if model is not None:
            return predict_word_labels(image, instances, model)
        gray_image = None if args.photos else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        return align_transcripts(instances, gray_image)

    for dataset in args.datasets:
        directory = write_derived_dataset(dataset, "words", label_words, "word")
        records = read_split(str(directory.resolve()), "train")
        word_count = sum(not word["ignore"] for record in records for word in record["instances"])
        line_count = sum(len(record["lines"]) for record in records)
        print(f"{directory}: {word_count} words in {line_count} lines")
    return 0
