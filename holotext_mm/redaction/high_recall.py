"""A detection pipeline whose output is a superset of another pipeline's."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import shapely

from holotext_mm.method.geometry.polygons import build_shapes, compute_overlaps
from holotext_mm.method.geometry.repair import repair_shapes
from holotext_mm.method.maps import Network
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.structures import Decoder, Layout, TextInstance, compute_text_heights

# A low-confidence detection is dropped if its text height exceeds both of these.
MAX_HEIGHT_PIXELS = 64
MAX_HEIGHT_RATIO = 1 / 8  # Of the shorter image side.
# It is also dropped if high-confidence detections cover this fraction of its area. Words may
# overlap, but two overlapping lines would split their words between them.
MAX_WORD_OVERLAP = 0.7
MAX_LINE_OVERLAP = 0.3


def build_high_recall_pipeline(pipeline: DetectionPipeline, min_score: float) -> DetectionPipeline:
    """Return `pipeline` extended with the small and medium detections that score >= `min_score`.

    Lowering the threshold alone can lose text: at a coarse scale an entire object can be detected
    as one low-confidence word, which then suppresses the small words on it.
    """
    return replace(pipeline, scales=_TwoThresholdScales(pipeline.with_min_score(min_score)))


@dataclass
class _TwoThresholdScales:
    """Runs multi-scale detection at the default and at a low threshold, and merges the results."""

    low_threshold_pipeline: DetectionPipeline

    def __call__(self, image: np.ndarray, network: Network, decode: Decoder) -> Layout:
        scales = self.low_threshold_pipeline.scales
        accepted = scales(image, network, decode)
        candidates = scales(image, network, self.low_threshold_pipeline.decode)
        max_height = max(MAX_HEIGHT_PIXELS, MAX_HEIGHT_RATIO * min(image.shape[:2]))
        words = _select_additions(candidates.words, accepted.words, max_height, MAX_WORD_OVERLAP)
        lines = _select_additions(candidates.lines, accepted.lines, max_height, MAX_LINE_OVERLAP)
        return Layout(accepted.words + words, accepted.lines + lines)


def _select_additions(
    candidates: list[TextInstance],
    accepted: list[TextInstance],
    max_height: float,
    max_overlap: float,
) -> list[TextInstance]:
    """Return the candidates up to `max_height` that `accepted` covers by under `max_overlap`."""
    candidate_shapes, accepted_shapes = (
        repair_shapes(build_shapes([instance.polygon for instance in instances]))
        for instances in (candidates, accepted)
    )
    candidate_indices, _, intersection_areas = compute_overlaps(candidate_shapes, accepted_shapes)
    covered_areas = np.bincount(candidate_indices, intersection_areas, len(candidates))
    is_new = covered_areas < max_overlap * shapely.area(candidate_shapes)
    return list(compress(candidates, is_new & (compute_text_heights(candidates) <= max_height)))
