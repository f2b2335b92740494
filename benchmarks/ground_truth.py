"""Decode ground-truth maps, to measure the loss from grouping alone. Needs no weights or torch."""

import argparse
import json
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from holotext_mm.data.splits import read_record_image, read_split
from holotext_mm.method.geometry.polygons import (
    build_rectangles,
    compute_directions,
    compute_enclosing_quad,
    compute_quad_axes,
    measure_polygon,
    wrap_orientation,
)
from holotext_mm.method.geometry.rasterization import fill_quads, split_into_quads
from holotext_mm.method.holistic.targets import build_maps_from_targets, holistic_targets
from holotext_mm.method.labels import read_label
from holotext_mm.method.maps import Maps
from holotext_mm.method.registry import COMPONENTS, DECODERS
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from holotext_mm.scoring import match_image, summarize


def expand_polygon(polygon: np.ndarray, margin: float) -> np.ndarray:
    """Return a rectangle around `polygon`, with `margin` text heights added on every side."""
    quad = compute_enclosing_quad(polygon)
    length, height = measure_polygon(quad)
    size = np.array([[length], [height]]) + 2 * margin * height
    theta = compute_directions(compute_quad_axes(quad[None]))
    return build_rectangles(quad.mean(0)[None], theta, *size)[0]


def generate_ground_truth_maps(
    dataset: str, split: str, margin: float
) -> Iterator[tuple[list[Any], Maps]]:
    """Yield each image's instances and target maps, which include the ignored labels."""
    for record in read_split(dataset, split):
        labels = [label for label in map(read_label, record["instances"]) if label is not None]
        shape = (record["height"], record["width"])
        targets = holistic_targets(labels, [], shape)
        if margin:
            quads, _ = split_into_quads([expand_polygon(label.polygon, margin) for label in labels])
            theta = wrap_orientation(compute_directions(compute_quad_axes(quads)))
            margin_orientation = fill_quads(quads, theta / np.pi + 0.5, shape)
            targets["orientation"] = np.where(
                targets["region"], targets["orientation"], margin_orientation
            )
            targets["region"] = fill_quads(quads, 1, shape)
        yield record["instances"], build_maps_from_targets(targets, read_record_image(record))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--level", choices=["word", "line"], default="word")
    parser.add_argument("--split", default="test")
    parser.add_argument(
        "--bloat", type=float, default=0.0, help="margin added to each region, in text heights"
    )
    parser.add_argument(
        "--options", type=json.loads, nargs="+", default=[{}], help="JSON options of each decoder"
    )
    parser.add_argument(
        "--decoder", choices=[decoder.__name__ for decoder in DECODERS], default="GraphPartition"
    )
    parser.add_argument(
        "--refiner",
        type=json.loads,
        nargs="?",
        const={},
        help="keep only the region map, and refine it with these JSON options",
    )
    args = parser.parse_args()
    decoders = [COMPONENTS[args.decoder](**options) for options in args.options]
    refiner = None if args.refiner is None else BackgroundSuppression(**args.refiner)
    refiner_seconds = []  # Wall-clock and CPU time of each image.
    decoder_matches: list[list[Any]] = [[] for _ in decoders]
    for instances, maps in generate_ground_truth_maps(args.dataset, args.split, args.bloat):
        if refiner is not None:
            start_times = np.array([time.perf_counter(), time.process_time()])
            maps = refiner(Maps(maps.image, dict(region=maps.layers["region"])))
            refiner_seconds.append([time.perf_counter(), time.process_time()] - start_times)
        for decoder, matches in zip(decoders, decoder_matches):
            detections = getattr(decoder(maps), f"{args.level}s")
            polygons = [detection.polygon for detection in detections]
            matches.append(match_image(instances, polygons, "iou"))
    for options, matches in zip(args.options, decoder_matches):
        print(options, {name: round(100 * value, 1) for name, value in summarize(matches).items()})
    if refiner_seconds:
        wall_ms, cpu_ms = 1000 * np.median(refiner_seconds, axis=0)
        print(f"refiner, median per image: {wall_ms:.0f} ms, {cpu_ms:.0f} ms of CPU")


if __name__ == "__main__":
    main()
