"""`holotext eval`: score a file of detections against labels."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import create_output_directory
from holotext_mm.io.image_writing import write_image_with_checksum
from holotext_mm.method.validation import check_value_integer, check_value_range
from holotext_mm.scoring import PROTOCOLS, Match, describe_warnings, match_image, summarize
from holotext_mm.scoring.coordinates import convert_to_label_coordinates
from holotext_mm.scoring.drawing import draw_match, load_stored_pixels
from holotext_mm.scoring.files import read_detections, read_labels
from holotext_mm.scoring.image_lookup import pair_images
from holotext_mm.scoring.protocols import GroundTruth

COUNT_TITLES = {"false_alarms": "false positives"}  # Where the text differs from the JSON key.


class _ScoredImage(NamedTuple):
    path: Path
    labels: list[GroundTruth]
    polygons: list[np.ndarray]
    match: Match


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `holotext eval` to `parser`."""
    parser.add_argument("detections", type=Path, help="JSON lines, as `holotext detect` prints")
    parser.add_argument("labels", type=Path, help="labels in MMOCR's JSON format")
    parser.add_argument(
        "--protocol",
        choices=list(PROTOCOLS),
        default="iou",
        help="the matching protocol (default: %(default)s)",
    )
    parser.add_argument(
        "--score-thr",
        type=float,
        default=0.0,
        metavar="T",
        help="drop detections with a score below T (default: %(default)s)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, with scores from 0 to 1"
    )
    parser.add_argument(
        "--draw", type=Path, metavar="DIR", help="draw the images with the most errors into DIR"
    )
    parser.add_argument(
        "--worst",
        type=int,
        default=20,
        metavar="N",
        help="the number of images to draw (default: %(default)s)",
    )
    parser.add_argument(
        "--images",
        type=Path,
        metavar="DIR",
        help="the directory that image paths are relative to (default: the label file's)",
    )


def run_command(args: argparse.Namespace) -> int:
    """Print the scores, and return the exit status: 1 if an image could not be drawn."""
    check_value_range("--score-thr", args.score_thr, high=1)
    check_value_integer("--worst", args.worst, low=1)
    detection_records = read_detections(args.detections)
    pairs, warnings = pair_images(read_labels(args.labels), detection_records)
    if args.draw:
        create_output_directory(args.draw)
    image_directory = args.images or args.labels.parent
    images = []
    for labels, detections in pairs:
        path = image_directory / labels.image.replace("\\", "/")
        detections = convert_to_label_coordinates(labels, detections, path)
        polygons = detections.select_polygons(args.score_thr)
        match = match_image(labels.instances, polygons, args.protocol)
        images.append(_ScoredImage(path, list(labels.instances), polygons, match))
    matches = [image.match for image in images]
    for warning in warnings + describe_warnings(matches):
        _print_message(warning)
    _print_scores(matches, args.protocol, as_json=args.json)
    return _draw_worst_images(images, args) if args.draw else 0


def _print_scores(matches: list[Match], protocol: str, as_json: bool) -> None:
    scores = summarize(matches)
    counts = Counter(images=len(matches))
    for match in matches:
        counts.update(labels=match.num_labels, detections=match.num_detections, **match.counts())
    if as_json:
        print(json.dumps({"protocol": protocol, **scores, **counts}))
        return
    print(f"{protocol}: {_format_counts(counts)}")
    name_width = max(map(len, scores))
    for name, value in scores.items():
        print(f"{name:{name_width}}  {value:.4f}")


def _draw_worst_images(images: list[_ScoredImage], args: argparse.Namespace) -> int:
    """Draw the images that lose the most credit, and return the exit status."""
    input_paths = {image.path.resolve() for image in images}
    input_paths |= {args.labels.resolve(), args.detections.resolve()}
    ranked = sorted(images, key=lambda image: -image.match.lost_credit)
    worst = [image for image in ranked[: args.worst] if image.match.lost_credit > 0]
    if not worst:
        _print_message("no image has errors to draw")
        return 0
    drawn_count = 0
    for rank, (path, labels, polygons, match) in enumerate(worst, 1):
        output_path = args.draw / f"{rank:03d}_{path.stem}.jpg"
        try:
            if output_path.resolve() in input_paths:
                raise InputError(f"{output_path} is an input; pass another directory to --draw")
            title = f"{path.name}: {_format_counts(match.counts())}"
            drawing = draw_match(load_stored_pixels(path), labels, polygons, match, title)
            write_image_with_checksum(drawing, output_path)
            drawn_count += 1
        except (InputError, MemoryError) as error:
            _print_message(f"not drawn: {error}")
    _print_message(f"images drawn into {args.draw}: {drawn_count}")
    return int(drawn_count < len(worst))


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{COUNT_TITLES.get(name, name)} {count}" for name, count in counts.items())


def _print_message(message: str) -> None:
    print(f"holotext eval: {message}", file=sys.stderr)
