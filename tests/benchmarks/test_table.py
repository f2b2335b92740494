"""The coverage measure, the speedup and the command of benchmarks/table.py."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.scoring import make_box, make_label


@pytest.fixture
def table(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("table")


def test_coverage_counts_overlapping_detections_once(table):
    labels = [make_label(0, 100), make_label(200, 300), make_label(400, 500, ignore=True)]
    coverage = table.compute_coverage(labels, [make_box(0, 40), make_box(20, 60)])
    assert coverage == pytest.approx([0.6, 0])


def test_speedup_is_relative_to_baseline_network(table):
    cells = table.format_timing_cells({"base": 0.1, "baseline": 0.5, "baseline network": 0.3})
    assert cells["base speedup"] == "3.0" and cells["baseline ms"] == "500"


def test_command_scores_all_images_and_times_first_ones(table, sign, monkeypatch, capsys):
    image, words = sign
    labels = [dict(polygon=np.ravel(box).tolist(), ignore=False) for _, box in words]
    monkeypatch.setattr(table, "load_samples", lambda dataset, split: [(image, labels)] * 2)
    arguments = "table.py --datasets icdar2015 --models lite --timed-images 1 --threads 1"
    monkeypatch.setattr(sys, "argv", arguments.split())
    table.main()
    header, _, row = capsys.readouterr().out.splitlines()
    assert header == "| dataset | images | lite F | lite covered | lite ms |"
    assert row.startswith("| icdar2015 | 2 | 100.0 | 100.0 | ")
