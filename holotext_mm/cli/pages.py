"""holotext pages: render labeled PDF pages, web pages and charts for training."""

import argparse
from pathlib import Path

from holotext_mm.data.dataset_writer import check_directory_unused
from holotext_mm.data.pages.build import TRAIN_PAGE_COUNTS, build_dataset
from holotext_mm.errors import InputError
from holotext_mm.paths import get_data_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `holotext pages` to `parser`."""
    parser.add_argument(
        "--engines",
        nargs="+",
        choices=TRAIN_PAGE_COUNTS,
        default=list(TRAIN_PAGE_COUNTS),
        help="rendering engines to run; each writes the dataset pages_ENGINE (default: all)",
    )
    parser.add_argument(
        "--share",
        type=float,
        default=1.0,
        metavar="FACTOR",
        help="multiplier for the default page counts, in (0, 100] (default: 1)",
    )
    parser.add_argument(
        "--sources",
        type=Path,
        default=Path("/usr/share"),
        metavar="DIRECTORY",
        help="directory that contains Debian's documentation packages (default: %(default)s)",
    )


def run_command(args: argparse.Namespace) -> int:
    """Build one dataset per engine under the data root, and return the exit status."""
    if not 0 < args.share <= 100:
        raise InputError(f"--share must be in (0, 100], got {args.share}")
    output_directories = {engine: get_data_root() / f"pages_{engine}" for engine in args.engines}
    for directory in output_directories.values():
        check_directory_unused(directory)
    for engine, directory in output_directories.items():
        summaries = build_dataset(engine, directory, args.sources, args.share)
        print(f"{directory}:", *summaries, sep="\n  ")
    return 0
