"""Score the ablation rows of docs/results.csv on one checkpoint, sharing the network outputs."""

import argparse
import csv
import itertools
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.device import get_device
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS
from tqdm import tqdm

import holotext_mm.plugin  # noqa: F401
from holotext_mm.cli.experiment import add_config_arguments, read_config
from holotext_mm.data.splits import read_record_image, read_split
from holotext_mm.method.holistic.targets import build_maps_from_targets, holistic_targets
from holotext_mm.method.labels import Label, read_label
from holotext_mm.method.maps import Maps
from holotext_mm.method.multiscale.tiles import cache_network_outputs
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.scoring import match_image, summarize

RESULTS_PATH = Path(__file__).parents[1] / "docs/results.csv"


def build_detector(row: dict[str, str]) -> Any:
    """Build the detector that `tools/test.py CONFIG --cfg-options OPTIONS` would for a CSV row."""
    parser = argparse.ArgumentParser()
    add_config_arguments(parser)
    options = ["--cfg-options", *row["options"].split()] if row["options"] else []
    args = parser.parse_args([row["config"], *options])
    return MODELS.build(read_config(args.config, args.cfg_options).model).eval()


def substitute_ground_truth(record: dict[str, Any], map_names: list[str], maps: Maps) -> Maps:
    """Replace the named maps of Yao et al. with their targets, wherever those are supervised.

    The longest side of `maps` must have no padding, which holds for a multiple of 32 pixels.
    """
    shape = maps.image.shape[:2]
    scale = max(shape) / max(record["height"], record["width"])
    labels, ignored_polygons = [], []
    for instance in record["instances"]:
        if (label := read_label(instance)) is None:
            continue
        if instance["ignore"]:
            ignored_polygons.append(label.polygon * scale)
        else:
            labels.append(Label(label.polygon * scale, label.chars * scale))
    targets = holistic_targets(labels, ignored_polygons, shape)
    target_layers, layers = build_maps_from_targets(targets).layers, dict(maps.layers)
    for name in map_names:
        is_supervised = targets["region" if name in ("cos", "sin") else "valid"]
        layers[name] = np.where(is_supervised, target_layers[name], maps.upsample_layer(name))
    return Maps(maps.image, layers)


def refine_with_ground_truth(
    record: dict[str, Any], map_names: list[str], refiner: Any, maps: Maps
) -> Maps:
    """Substitute the region map before `refiner` runs, and all the named maps afterwards."""
    if refiner is not None:
        input_names = [name for name in map_names if name == "region"]
        maps = refiner(substitute_ground_truth(record, input_names, maps))
    return substitute_ground_truth(record, map_names, maps)


def score_rows(rows: list[dict[str, str]], checkpoint: str, split: str) -> None:
    """Update the scores of CSV rows that have the same dataset, in place."""
    detectors = [build_detector(row) for row in rows]
    load_weights(detectors[0].to(get_device()), checkpoint)
    row_matches: list[list[Any]] = [[] for _ in rows]
    for record in tqdm(read_split(rows[0]["set"], split)[: int(rows[0]["images"])], disable=None):
        image, network = read_record_image(record), cache_network_outputs(detectors[0].run_network)
        for row, detector, matches in zip(rows, detectors, row_matches):
            pipeline = detector.pipeline
            if map_names := row["truth"].split():
                pipeline.refiner = partial(
                    refine_with_ground_truth, record, map_names, pipeline.refiner
                )
            instances = detector.det_head.postprocessor.select_instances(pipeline(image, network))
            polygons = [instance.polygon for instance in instances]
            matches.append(match_image(record["instances"], polygons, row["protocol"]))
    for row, matches in zip(rows, row_matches):
        row.update({name: f"{100 * value:.1f}" for name, value in summarize(matches).items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument(
        "--table", default="ablations", help="ablations, holistic, truth, stages or budget"
    )
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--datasets", nargs="+", help="score only the rows of these datasets")
    parser.add_argument("--config", default="", help="score only configs with this name prefix")
    args = parser.parse_args()
    init_default_scope("mmocr")
    selected_rows = [
        row
        for row in csv.DictReader(RESULTS_PATH.read_text("utf-8").splitlines())
        if row["table"] == args.table and row["config"].startswith(args.config)
    ]
    if not selected_rows:
        parser.error(
            f"docs/results.csv has no rows for --table {args.table!r} and --config {args.config!r}"
        )
    writer = csv.DictWriter(sys.stdout, list(selected_rows[0]), lineterminator="\n")
    for dataset, group in itertools.groupby(selected_rows, lambda row: row["set"]):
        if not args.datasets or dataset in args.datasets:
            rows = list(group)
            score_rows(rows, args.checkpoint, args.split)
            writer.writerows(rows)


if __name__ == "__main__":
    main()
