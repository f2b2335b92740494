"""`holotext compare`, also run as tools/compare.py."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from holotext_mm.cli.experiment import read_config
from holotext_mm.data.splits import read_split
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import check_writable, write_text
from holotext_mm.io.images import read_untransposed_image
from holotext_mm.method.validation import check_value_integer, check_value_range
from holotext_mm.plugin.engine.devices import check_device
from holotext_mm.plugin.evaluation.comparison import (
    DetectorEvaluation,
    ImageRecord,
    draw_comparisons,
)
from holotext_mm.plugin.evaluation.comparison_detector import ComparisonDetector
from holotext_mm.plugin.evaluation.comparison_table import (
    Row,
    format_csv,
    format_latex,
    format_markdown,
    format_table,
)
from holotext_mm.scoring import PROTOCOLS, describe_warnings

TABLE_FORMATTERS = {
    "comparison.csv": format_csv,
    "comparison.md": format_markdown,
    "comparison.tex": format_latex,
}
DEFAULT_DATASET = "icdar2015"
DEFAULT_HELP = "(default: %(default)s)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "detectors",
        nargs="+",
        metavar="CONFIG CHECKPOINT",
        help="a config (a file, a bundled name or mmocr::textdet/...) and a checkpoint path or URL",
    )
    parser.add_argument(
        "--names",
        nargs="+",
        metavar="NAME",
        help="a name for each detector in the tables (default: the name of its config)",
    )
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        dest="datasets",
        metavar="NAME",
        help=f"datasets under the data root (default: {DEFAULT_DATASET})",
    )
    parser.add_argument(
        "--data",
        nargs="+",
        action="extend",
        dest="datasets",
        type=lambda directory: str(Path(directory).resolve()),
        metavar="DIR",
        help="dataset directories from `holotext convert`",
    )
    parser.add_argument(
        "--split",
        choices=["train", "val", "test"],
        default="test",
        help=f"dataset split {DEFAULT_HELP}",
    )
    parser.add_argument(
        "--protocol",
        choices=list(PROTOCOLS),
        nargs="+",
        default=["iou"],
        help="evaluation protocol: one, or one per dataset (default: iou)",
    )
    parser.add_argument("--limit", type=int, metavar="N", help="use only the first N images")
    parser.add_argument(
        "--score-thr",
        type=float,
        nargs="+",
        default=[0.0],
        metavar="T",
        help="drop detections that score below T: one value, or one per detector (default: 0)",
    )
    parser.add_argument(
        "--draw", type=int, default=20, metavar="N", help=f"number of images to draw {DEFAULT_HELP}"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("work_dirs/compare"),
        metavar="DIR",
        help=f"output directory {DEFAULT_HELP}",
    )
    parser.add_argument(
        "--device",
        default="cuda" if torch.cuda.is_available() else "cpu",
        help=f"PyTorch device {DEFAULT_HELP}",
    )


def run_command(args: argparse.Namespace) -> int:
    args.datasets = args.datasets or [DEFAULT_DATASET]
    _check_arguments(args)
    configs, checkpoints = args.detectors[::2], args.detectors[1::2]
    splits = [_read_records(dataset, args.split, args.limit) for dataset in args.datasets]
    for file_name in TABLE_FORMATTERS:
        check_writable(args.out / file_name)

    thresholds = args.score_thr * (len(configs) // len(args.score_thr))
    detectors = [
        _load_detector(config, checkpoint, threshold, args.device, splits[0][0])
        for config, checkpoint, threshold in zip(configs, checkpoints, thresholds)
    ]
    protocols = args.protocol * (len(args.datasets) // len(args.protocol))
    detector_names = args.names or _build_unique_names(configs)
    tables: dict[str, list[Row]] = {}
    for name, dataset, split_records, protocol in zip(
        _build_unique_names(args.datasets), args.datasets, splits, protocols
    ):
        records = split_records[: args.limit]
        evaluations = list(map(DetectorEvaluation, detector_names, detectors))
        _evaluate_dataset(evaluations, records, protocol)
        settings = dict(
            data=dataset,
            split=args.split,
            images=len(records),
            split_images=len(split_records),
            unit=records[0]["unit"],
            protocol=protocol,
            device=args.device,
            threads=torch.get_num_threads(),
        )
        tables[name] = [
            evaluation.build_table_row() | dict(config=config, checkpoint=checkpoint) | settings
            for evaluation, config, checkpoint in zip(evaluations, configs, checkpoints)
        ]
        print(", ".join(f"{key} {value}" for key, value in settings.items()))
        print(format_table(tables[name]))
        # After every dataset, so that an error in a later one does not lose these results.
        for file_name, format_tables in TABLE_FORMATTERS.items():
            write_text(args.out / file_name, format_tables(tables))
        image_directory = args.out / name if len(args.datasets) > 1 else args.out
        draw_comparisons(evaluations, split_records, args.draw, image_directory)
    image_count = sum(min(args.draw, len(records[: args.limit])) for records in splits)
    _print_message(f"wrote {', '.join(TABLE_FORMATTERS)} and {image_count} images to {args.out}")
    return 0


def _evaluate_dataset(
    evaluations: Sequence[DetectorEvaluation], records: Sequence[ImageRecord], protocol: str
) -> None:
    for evaluation in evaluations:
        evaluation.detector.set_level(records[0]["unit"])
    for record in tqdm(records, unit="image", disable=None, leave=False):
        read_untransposed_image(record["img_path"])  # Unlike MMOCR's loader, names a corrupt file.
        # Interleave the detectors, so that changes in system load affect all timings equally.
        for evaluation in evaluations:
            evaluation.evaluate_image(record, protocol)
    for evaluation in evaluations:
        for warning in describe_warnings(evaluation.matches):
            _print_message(f"{evaluation.name}: {warning}")


def _check_arguments(args: argparse.Namespace) -> None:
    detector_count, remainder = divmod(len(args.detectors), 2)
    if remainder:
        raise InputError(
            "expected a checkpoint after each config, "
            f"got an odd number of arguments ({len(args.detectors)})"
        )
    if args.names and len(args.names) != detector_count:
        raise InputError(
            f"--names must have one value per detector ({detector_count}), got {len(args.names)}"
        )
    if len(args.score_thr) not in (1, detector_count):
        raise InputError(
            f"--score-thr must have one value, or one per detector ({detector_count}), "
            f"got {len(args.score_thr)}"
        )
    if len(args.protocol) not in (1, len(args.datasets)):
        raise InputError(
            f"--protocol must have one value, or one per dataset ({len(args.datasets)}), "
            f"got {len(args.protocol)}"
        )
    for threshold in args.score_thr:
        check_value_range("--score-thr", threshold, high=1)
    if args.limit is not None:
        check_value_integer("--limit", args.limit, low=1)
    check_value_integer("--draw", args.draw)
    check_device("--device", args.device)


def _read_records(dataset: str, split: str, limit: int | None) -> list[ImageRecord]:
    """Return all records of a split, and check that the images of the first `limit` exist."""
    records = read_split(dataset, split)
    if not records:
        raise InputError(f"{dataset} has no images in its {split!r} split")
    paths = [record["img_path"] for record in records[:limit]]
    if missing := [path for path in paths if not Path(path).is_file()]:
        raise InputError(f"labeled images are missing: {len(missing)}, such as {missing[0]}")
    # A corrupt warm-up image would otherwise be reported as an error of the first detector.
    read_untransposed_image(paths[0])
    return records


def _build_unique_names(paths: Sequence[str]) -> list[str]:
    """Return the last component of each path, with its position appended if the name repeats."""
    names = [Path(path).name.removesuffix(".py") for path in paths]
    return [
        name if names.count(name) == 1 else f"{name} #{position}"
        for position, name in enumerate(names, 1)
    ]


def _load_detector(
    config: str, checkpoint: str, score_thr: float, device: str, warmup_record: ImageRecord
) -> ComparisonDetector:
    """Build a detector and run it once, which warms it up and reports its errors early."""
    cfg = read_config(config)
    try:
        detector = ComparisonDetector(cfg, checkpoint, score_thr, device)
        detector(warmup_record["img_path"])
    except (InputError, ImportError) as error:  # DRRG imports a dependency on its first run.
        raise InputError(f"{config}: {error}") from error
    if keys := detector.unexpected_keys:
        _print_message(
            f"warning: {config} does not use tensors of {checkpoint}: {len(keys)} ({keys[0]}...)"
        )
    return detector


def _print_message(message: str) -> None:
    print(f"compare: {message}", file=sys.stderr)
