"""The error classification of benchmarks/gaps.py."""

import importlib
from collections import Counter
from pathlib import Path

import pytest

from tests.support.scoring import make_box, make_label


@pytest.mark.parametrize(
    ("detections", "expected"),
    [
        ([make_box(0, 60), make_box(70, 130)], {}),
        ([make_box(0, 60)], dict(missed=1)),
        ([make_box(0, 130)], dict(merged=2)),
        ([make_box(0, 60), make_box(70, 95), make_box(105, 130)], dict(split=1)),
        ([make_box(0, 60), make_box(70, 130, -20, 40)], dict(loose=1)),
        ([make_box(0, 60), make_box(70, 90)], dict(short=1)),
        (
            [make_box(0, 60), make_box(70, 130), make_box(200, 210), make_box(300, 310)],
            dict(false=1),
        ),
    ],
)
def test_count_error_causes_assigns_one_cause_per_error(detections, expected, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    labels = [make_label(left, left + 60, ignore=left == 200) for left in (0, 70, 200)]
    causes = importlib.import_module("gaps").count_error_causes(labels, detections)
    assert causes == Counter(expected)
