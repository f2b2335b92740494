"""holotext convert: convert a user's labels or PDFs into a dataset directory."""

import argparse
import shlex
from pathlib import Path

from holotext_mm.data.conversion.converter import convert_dataset, convert_unlabeled_images
from holotext_mm.data.conversion.discovery import FORMATS
from holotext_mm.io.resolution import DEFAULT_DPI


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `holotext convert` to `parser`."""
    parser.add_argument(
        "source",
        type=Path,
        help="a directory of labels and images or of PDFs, or a single label file or PDF",
    )
    parser.add_argument(
        "output_directory", type=Path, help="the dataset directory to write; must be new or empty"
    )
    labels = parser.add_mutually_exclusive_group()
    labels.add_argument("--format", choices=FORMATS, help="the label format (default: detected)")
    labels.add_argument(
        "--unlabeled",
        action="store_true",
        help="import a directory of images without labels, for distillation; "
        "the other options have no effect",
    )
    parser.add_argument(
        "--images",
        type=Path,
        metavar="DIRECTORY",
        help="the image directory, if the images are not stored with the labels",
    )
    parser.add_argument(
        "--unit",
        choices=("word", "line"),
        help="what one label covers (default: line for paddle, alto and page, otherwise word)",
    )
    parser.add_argument(
        "--val-fraction",
        type=float,
        default=0.1,
        metavar="F",
        help="fraction of the images held out for validation (default: %(default)s)",
    )
    parser.add_argument(
        "--dpi",
        type=float,
        help=f"resolution at which PDF pages are rendered (default: {DEFAULT_DPI})",
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="seed of the validation split (default: %(default)s)"
    )
    parser.add_argument(
        "--exif",
        choices=("shown", "stored"),
        help="whether the labels refer to the images after (shown) or before (stored) EXIF "
        "transpose (default: inferred from the labels)",
    )
    parser.add_argument(
        "--classes",
        nargs="+",
        default=(),
        metavar="NAME",
        help="the LabelMe labels or COCO categories that are text classes, or 'all'",
    )
    parser.add_argument(
        "--transcripts",
        action="store_true",
        help="treat the label names as transcripts, however often they repeat",
    )


def run_command(args: argparse.Namespace) -> int:
    """Convert the dataset, print the report and return the exit status."""
    if args.unlabeled:
        report = convert_unlabeled_images(args.source, args.output_directory)
        print(report.format_text(max_locations=5))
        print(
            "Train on it only with MarkUnlabeled in the pipeline, as the distillation config does."
        )
        return 0
    report = convert_dataset(
        args.source,
        args.output_directory,
        label_format=args.format,
        image_directory=args.images,
        unit=args.unit,
        val_fraction=args.val_fraction,
        seed=args.seed,
        exif=args.exif,
        dpi=args.dpi,
        classes=args.classes,
        transcripts=args.transcripts,
    )
    print(report.format_text(max_locations=5))
    print(f"Full report: {args.output_directory / 'report.txt'}")
    print(f"Train with: holotext train CONFIG --data {shlex.quote(str(args.output_directory))}")
    return 0
