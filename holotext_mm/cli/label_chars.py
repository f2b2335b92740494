"""`holotext label_chars`: model-label the characters of each dataset, as DATASET_chars."""

import argparse

from holotext_mm.errors import InputError
from holotext_mm.labeling.characters import label_dataset_characters
from holotext_mm.paths import resolve_model_path
from holotext_mm.runtime.model import ExportedModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("datasets", nargs="+", metavar="DATASET", help="dataset name or directory")
    parser.add_argument(
        "--model",
        default="lite",
        metavar="FILE",
        help="base, lite or the ONNX export of a model with a CoreHead (default: lite)",
    )


def run_command(args: argparse.Namespace) -> int:
    model = ExportedModel(resolve_model_path(args.model), "cpu", None)
    if "word" not in model.output_names:
        raise InputError(
            f"--model must be an export of a model with a CoreHead, got {args.model} "
            f"with the outputs {model.output_names}"
        )
    for dataset in args.datasets:
        directory, is_labeled = label_dataset_characters(dataset, model.run_network)
        print(f"{directory}: characters for {sum(is_labeled)} of {len(is_labeled)} instances")
    return 0
