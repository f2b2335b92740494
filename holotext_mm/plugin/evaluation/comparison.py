"""Scores and side-by-side visualizations of several detectors on the same images."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.io.image_writing import has_valid_checksum, write_image_with_checksum
from holotext_mm.plugin.evaluation.comparison_detector import ComparisonDetector, Prediction
from holotext_mm.scoring import Match, match_image, summarize
from holotext_mm.scoring.drawing import draw_match, load_stored_pixels, side_by_side

ImageRecord = dict[str, Any]  # An entry of MMOCR's `data_list`.


@dataclass
class DetectorEvaluation:
    """The accumulated results of one detector.

    Attributes:
        name: The detector's name in the table and in the visualizations.
        detector: The detector.
        predictions: One per evaluated image.
        matches: One per evaluated image.
    """

    name: str
    detector: ComparisonDetector
    predictions: list[Prediction] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)

    def evaluate_image(self, record: ImageRecord, protocol: str) -> None:
        """Run the detector on one image and match its detections to the labels."""
        prediction = self.detector(record["img_path"])
        self.predictions.append(prediction)
        self.matches.append(match_image(record["instances"], prediction.polygons, protocol))

    def build_table_row(self) -> dict[str, str | float]:
        """Return the detector's accuracy, latency and size, by CSV column name."""
        mean_seconds = float(np.mean([prediction.seconds for prediction in self.predictions]))
        return {
            "detector": self.name,
            **summarize(self.matches),
            "ms_per_image": 1000 * mean_seconds,
            "million_parameters": self.detector.parameter_count / 1e6,
            "megabytes": self.detector.weight_bytes / 1e6,
            "score_thr": self.detector.score_thr,
        }


def draw_comparisons(
    evaluations: Sequence[DetectorEvaluation],
    records: Sequence[ImageRecord],
    image_count: int,
    output_directory: Path,
) -> None:
    """Write side-by-side visualizations of the images on which the detectors differ most.

    Ties are broken in favor of the image with the most errors.

    Args:
        evaluations: One per detector, each evaluated on the same prefix of `records`.
        records: The images of the split.
        image_count: Largest number of visualizations.
        output_directory: Receives one `RANK_STEM.jpg` per visualization. Earlier visualizations
            of `records` are deleted, unless the user has edited them.
    """
    stems = {Path(record["img_path"]).stem for record in records}
    for path in output_directory.glob("[0-9][0-9][0-9]_*.jpg"):
        if path.stem.partition("_")[2] in stems and has_valid_checksum(path):
            path.unlink()
    errors = np.array(
        [[match.lost_credit for match in evaluation.matches] for evaluation in evaluations]
    )
    ranking = np.lexsort((-errors.sum(axis=0), -np.ptp(errors, axis=0)))
    for rank, index in enumerate(ranking[:image_count], 1):
        path, labels = Path(records[index]["img_path"]), records[index]["instances"]
        image, panels = load_stored_pixels(path), []
        for evaluation in evaluations:
            match, polygons = evaluation.matches[index], evaluation.predictions[index].polygons
            title = f"{evaluation.name}: F {summarize([match])['hmean']:.2f}"
            panels.append(draw_match(image, labels, polygons, match, title))
        output_path = output_directory / f"{rank:03d}_{path.stem}.jpg"
        write_image_with_checksum(side_by_side(panels), output_path)
