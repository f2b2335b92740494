"""The readers of public benchmark labels."""

import json
from pathlib import Path

import numpy as np
import pytest

from holotext_mm.data.formats import READERS
from tests.support.label_formats import (
    QUAD,
    list_labels,
    parse_samples,
)

BENCHMARK_DIRECTORY = Path(__file__).resolve().parents[4] / "shared" / "datasets"


def test_totaltext_reader_parses_multiline_records_and_escapes():
    (sample,) = parse_samples(
        "totaltext",
        "x: [[ 10 50\n 50 10]], y: [[20 20 30 30]], ornt: [u'h'], transcriptions: [u\"\\xe9's\"]\n"
        "x: [[10 50 50 10]], y: [[20 20 30 30]], ornt: [u'#'], transcriptions: [u'#']\n"
        "x: [[10 50 50 10]], y: [[20 20 30 30]], ornt: [], transcriptions: []",
    )
    assert list_labels(sample) == [(QUAD, "é's", False), (QUAD, "#", True), (QUAD, None, True)]


@pytest.mark.parametrize(
    ("dataset", "label_format"),
    [("icdar2015", "icdar"), ("icdar2013", "icdar"), ("msra_td500", "td500")],
)
def test_reader_reproduces_benchmark_annotations(dataset, label_format):
    if not (BENCHMARK_DIRECTORY / dataset).is_dir():
        pytest.skip("the benchmarks are not installed next to this checkout")
    records = json.loads((BENCHMARK_DIRECTORY / dataset / "textdet_test.json").read_bytes())[
        "data_list"
    ]
    expected = {Path(record["img_path"]).stem: record["instances"] for record in records}
    for path in (BENCHMARK_DIRECTORY / dataset / "annotations" / "test").iterdir():
        (sample,) = READERS[label_format](path)
        assert list_labels(sample) == [
            (
                np.reshape(instance["polygon"], (-1, 2)).tolist(),
                instance.get("text"),
                instance["ignore"],
            )
            for instance in expected.pop(sample.image_name)
        ]
    assert not expected
