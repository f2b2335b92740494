"""The result of matching one image, and the scores over many images."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np


class Outcome(IntEnum):
    """How a label or a detection was matched.

    A split is one label covered by several detections, and a merge is several labels covered by
    one detection. All of their labels and detections have that outcome. Only DetEval credits them.
    """

    HIT = 0
    MISS = 1
    FALSE_POSITIVE = 2
    SPLIT = 3
    MERGE = 4
    IGNORED = 5


@dataclass
class Match:
    """The result of `match_image`.

    Attributes:
        labels: (L,) Outcome of each label, in input order.
        detections: (D,) Outcome of each detection, in input order.
        recall_credit: The image's contribution to the numerator of recall.
        precision_credit: Its contribution to the numerator of precision.
        categories: The hit count and the label count of each COCO-Text category.
        warnings: The number of occurrences of each type of irregular input.
    """

    labels: np.ndarray
    detections: np.ndarray
    recall_credit: float
    precision_credit: float
    categories: dict[str, tuple[int, int]] = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)

    @property
    def num_labels(self) -> int:
        """The number of labels that are not ignored."""
        return int(np.count_nonzero(self.labels != Outcome.IGNORED))

    @property
    def num_detections(self) -> int:
        """The number of detections that are not ignored."""
        return int(np.count_nonzero(self.detections != Outcome.IGNORED))

    @property
    def lost_credit(self) -> float:
        """The recall and precision credit that was not earned, for ranking images."""
        return self.num_labels - self.recall_credit + self.num_detections - self.precision_credit

    def counts(self) -> dict[str, int]:
        """Count the labels by outcome, and the false positives (under the key "false_alarms")."""
        label_counts = np.bincount(self.labels, minlength=len(Outcome)).tolist()
        return {
            "hits": label_counts[Outcome.HIT],
            "misses": label_counts[Outcome.MISS],
            "splits": label_counts[Outcome.SPLIT],
            "merges": label_counts[Outcome.MERGE],
            "false_alarms": int(np.count_nonzero(self.detections == Outcome.FALSE_POSITIVE)),
        }


def summarize(matches: Iterable[Match]) -> dict[str, float]:
    """Compute the scores over the pooled instances of all images.

    Args:
        matches: One result of `match_image` per image.

    Returns:
        `precision`, `recall`, `hmean`, and `recall_<category>` for each category that has labels,
        all from 0 to 1. A ratio whose denominator is 0 is 0.
    """
    matches = list(matches)
    precision = _pool_ratios((match.precision_credit, match.num_detections) for match in matches)
    recall = _pool_ratios((match.recall_credit, match.num_labels) for match in matches)
    recall = min(recall, 1.0)  # COCO-Text's class "others" adds only to the numerator.
    hmean = _pool_ratios([(2 * precision * recall, precision + recall)])
    scores = {"precision": precision, "recall": recall, "hmean": hmean}
    for category in sorted({category for match in matches for category in match.categories}):
        ratios = (match.categories.get(category, (0, 0)) for match in matches)
        scores[f"recall_{category}"] = _pool_ratios(ratios)
    return scores


def describe_warnings(matches: Iterable[Match]) -> list[str]:
    """Return one line per type of irregular input, with how it was scored and its count."""
    warnings = sum((match.warnings for match in matches), Counter[str]())
    return [f"{description}: {count}" for description, count in warnings.items()]


def _pool_ratios(ratios: Iterable[tuple[float, float]]) -> float:
    """Return the sum of the numerators over the sum of the denominators, or 0 if that is 0."""
    numerator, denominator = np.reshape(list(ratios), (-1, 2)).sum(axis=0)
    return float(numerator / denominator) if denominator else 0.0
