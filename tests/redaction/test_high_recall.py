"""The addition of low-confidence detections for redaction."""

from dataclasses import dataclass

import numpy as np

from holotext_mm.method.geometry.polygons import EMPTY_QUADS
from holotext_mm.method.maps import Maps
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.redaction.high_recall import build_high_recall_pipeline
from tests.support.shapes import make_box


@dataclass
class StubDecoder:
    """Returns one word, or at a low threshold an oversized, a duplicate and a new word."""

    min_score: float

    def __call__(self, maps):
        if self.min_score >= 0.4:
            return Layout([TextInstance(make_box(200, 200, 60, 20), 0.9, EMPTY_QUADS)])
        boxes = [make_box(200, 200, 300, 200), make_box(200, 201, 60, 20), make_box(50, 20, 60, 20)]
        return Layout([TextInstance(box, 0.4, EMPTY_QUADS) for box in boxes])


def test_low_confidence_words_are_added_without_replacing_any():
    def decode_single_scale(image, network, decode):
        return decode(Maps(image, {}))

    pipeline = DetectionPipeline(decode_single_scale, StubDecoder(0.8))
    words = build_high_recall_pipeline(pipeline, 0.3)(np.zeros((400, 400, 3), np.uint8), None).words
    assert [word.polygon.mean(0).tolist() for word in words] == [[200, 200], [50, 20]]
