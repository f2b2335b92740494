"""`holotext find_errors`: list a model's errors on training images, for hard-example sampling."""

import argparse
import json
from pathlib import Path

from holotext_mm.io.atomic_write import check_writable, write_text
from holotext_mm.labeling.hard_examples import find_errors
from holotext_mm.paths import resolve_model_path
from holotext_mm.runtime.model import ExportedModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("datasets", nargs="+", metavar="DATASET", help="dataset name or directory")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="output JSON file")
    parser.add_argument(
        "--model",
        default="lite",
        metavar="FILE",
        help="base, lite or an ONNX export (default: lite)",
    )


def run_command(args: argparse.Namespace) -> int:
    check_writable(args.out)
    errors = find_errors(args.datasets, ExportedModel(resolve_model_path(args.model), "cpu", None))
    write_text(args.out, json.dumps(errors))
    print(f"{args.out}: {sum(map(len, errors.values()))} errors in {len(errors)} images")
    return 0
