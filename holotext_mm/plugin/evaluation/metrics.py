"""The benchmark protocols as an MMOCR metric."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from mmocr.registry import METRICS

from holotext_mm.io.atomic_write import check_writable, write_text
from holotext_mm.scoring import Match, describe_warnings, match_image, summarize
from holotext_mm.scoring.protocols import check_protocol


@METRICS.register_module()
class ProtocolMetric(BaseMetric):
    """Precision, recall and hmean of any MMOCR text detector, at one fixed score threshold.

    Args:
        protocol: "iou", "deteval", "td500" or "cocotext". For COCO-Text's per-category recall,
            add "instances" to the `meta_keys` of `PackTextDetInputs`.
        score_thr: Detections with a lower score are dropped.
        prefix: Prefix of the logged metric names. With None, it is the name of the protocol.
        dump: Path of a file for the remaining detections, in the JSON Lines format that
            `holotext eval` reads.
        **kwargs: Options of mmengine's `BaseMetric`, such as `collect_device`.
    """

    def __init__(
        self,
        protocol: str = "iou",
        score_thr: float = 0.0,
        prefix: str | None = None,
        dump: str | Path | None = None,
        **kwargs: Any,
    ) -> None:
        check_protocol(protocol)
        if dump:
            check_writable(dump)
        super().__init__(prefix=protocol if prefix is None else prefix, **kwargs)
        self.protocol = protocol
        self.score_thr = score_thr
        self.dump_path = dump

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            predicted, ground_truth = sample["pred_instances"], sample["gt_instances"]
            detections = [
                {"polygon": np.reshape(polygon, (-1, 2)).tolist(), "score": float(score)}
                for polygon, score in zip(predicted["polygons"], predicted["scores"], strict=True)
                if float(score) >= self.score_thr
            ]
            labels = sample.get("instances") or [
                {"polygon": polygon, "ignore": bool(is_ignored)}
                for polygon, is_ignored in zip(
                    ground_truth["polygons"], ground_truth["ignored"], strict=True
                )
            ]
            polygons = [detection["polygon"] for detection in detections]
            match = match_image(labels, polygons, self.protocol)
            json_line = _format_json_line(sample, detections) if self.dump_path else ""
            # Exactly one result per image: mmengine gathers results by position and truncates
            # the samples that the sampler added as padding.
            self.results.append((match, json_line))

    def compute_metrics(self, results: list[tuple[Match, str]]) -> dict[str, float]:
        matches = [match for match, _ in results]
        for warning in describe_warnings(matches):
            print_log(f"{self.protocol}: {warning}", "current", logging.WARNING)
        if self.dump_path:
            write_text(self.dump_path, "".join(json_line for _, json_line in results))
        return summarize(matches)


def _format_json_line(sample: dict[str, Any], detections: list[dict[str, Any]]) -> str:
    height, width = map(int, sample["ori_shape"][:2])
    record = dict(image=str(sample["img_path"]), width=width, height=height, instances=detections)
    return json.dumps(record) + "\n"
