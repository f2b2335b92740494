"""`holotext eval`: reference scores, options and invalid input."""

import json
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

from holotext_mm.cli import main
from holotext_mm.scoring.drawing import HEADER_HEIGHT
from tests.support.eval_command import format_detections, run_eval_command

SHARED_DIRECTORY = Path(__file__).parents[3] / "shared"
REFERENCE_DIRECTORY = SHARED_DIRECTORY / "reference"
EMPTY_LINE, ONE_WORD_LINE = format_detections("x/1.jpg"), format_detections("x/1.jpg", 0)


@pytest.fixture
def run_eval(tmp_path, capsys):
    return partial(run_eval_command, tmp_path, capsys)


@pytest.mark.skipif(not REFERENCE_DIRECTORY.is_dir(), reason="needs the reference scores")
@pytest.mark.parametrize(("dataset", "protocol"), [("icdar2015", "iou"), ("icdar2013", "deteval")])
def test_eval_matches_reference_script_scores(dataset, protocol, capsys):
    detection_path = REFERENCE_DIRECTORY / f"{dataset}_detections.jsonl"
    label_path = SHARED_DIRECTORY / f"datasets/{dataset}/textdet_test.json"
    arguments = [str(detection_path), str(label_path), "--protocol", protocol, "--json"]
    assert main(["eval", *arguments]) == 0
    scores = json.loads(capsys.readouterr().out)
    expected_scores = json.loads((REFERENCE_DIRECTORY / f"{dataset}_scores.json").read_text())
    for name, expected in expected_scores.items():
        assert scores[name] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "detections name no image"),
        ([format_detections("2.jpg", 0)], "detections name 2.jpg; labels name x/1.jpg"),
        ([format_detections("1.jpg", 0)], "ambiguous"),
        ([EMPTY_LINE, format_detections("./x/1.jpg")], "line 3: ./x/1.jpg is already listed at"),
        ([EMPTY_LINE, format_detections("y/1.jpg")[:-3]], "detections.jsonl, line 3: invalid JSON"),
        ([EMPTY_LINE, format_detections("\udce9.jpg")], "line 3: not UTF-8"),
        (['{"image": "x/1.jpg"}'], "line 1: 'instances' is missing"),
        ([format_detections("x/1.jpg", page="2")], "'page' must be an integer >= 1, got '2'"),
        ([format_detections("x/1.jpg", orientation=9)], "in [1, 8], got 9"),
        ([format_detections("x/1.jpg", orientation=6)], "requires 'width' and 'height'"),
        ([format_detections("x/1.jpg", width="wide")], "number of pixels >= 0, got 'wide'"),
        (["[1, 2]"], "line 1: unexpected structure"),
        ([ONE_WORD_LINE.replace("[10, 10]", "[NaN, 10]")], "line 1: a coordinate"),
        ([ONE_WORD_LINE.replace("0.9", "NaN")], "line 1: a score"),
        (['{"image": "x/1.jpg", "instances": [{"polygon": [1, 2, 3]}]}'], "pairs of x and y"),
    ],
)
def test_eval_rejects_invalid_detections(run_eval, lines, message):
    status, scores, stderr = run_eval(["x/1.jpg", "y/1.jpg"], lines)
    assert (status, scores) == (1, "")
    assert message in stderr


def test_score_threshold_is_inclusive(run_eval):
    lines = [format_detections("a.jpg", 0, 1)]
    assert run_eval(["a.jpg"], lines)[1]["precision"] == 0.5
    assert run_eval(["a.jpg"], lines, "--score-thr", 0.9)[1]["hmean"] == 1


def test_draw_overwrites_only_unmodified_drawings(run_eval, tmp_path):
    Image.new("RGB", (640, 60)).save(tmp_path / "a.jpg")
    arguments = ["a.jpg"], [format_detections("a.jpg")], "--draw", tmp_path / "out"
    drawing_path = tmp_path / "out/001_a.jpg"
    assert [run_eval(*arguments)[0] for _ in range(2)] == [0, 0]
    assert Image.open(drawing_path).size == (640, 60 + HEADER_HEIGHT)
    drawing_path.write_text("user data")
    assert run_eval(*arguments)[0] == 1 and drawing_path.read_text() == "user data"
    status, scores, stderr = run_eval(*arguments[:3], tmp_path / "a.jpg")
    assert (status, scores) == (1, "") and "not a directory" in stderr


def test_draw_ranks_images_by_errors_and_preserves_inputs(run_eval, tmp_path):
    positions = {"good.jpg": [0], "bad.jpg": [], "worse.jpg": [0, 1], "001_worse.jpg": [3]}
    names = list(positions)
    lines = [format_detections(name, *positions[name]) for name in names]
    for name in names:
        Image.new("RGB", (640, 60)).save(tmp_path / name)
    assert run_eval(names, lines, "--draw", tmp_path / "out")[0] == 0
    drawing_names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert drawing_names == ["001_worse.jpg", "002_bad.jpg"]

    original_bytes = (tmp_path / "001_worse.jpg").read_bytes()
    (tmp_path / "bad.jpg").unlink()
    status, _, stderr = run_eval(names, lines, "--draw", tmp_path)
    assert (status, (tmp_path / "001_worse.jpg").read_bytes()) == (1, original_bytes)
    assert "001_worse.jpg is an input" in stderr
    assert "bad.jpg: No such file" in stderr
