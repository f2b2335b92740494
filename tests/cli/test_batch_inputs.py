"""Directory search, model options and the fields of a page, which the batch commands share."""

import argparse
import json
from pathlib import Path

import pytest
from PIL import Image

from holotext_mm import Detector, InputError
from holotext_mm.cli import main
from holotext_mm.cli.batch import Batch, add_batch_arguments, create_detector
from holotext_mm.io.annotations import LabelFile
from tests.support.detect_command import run_detect
from tests.support.pdf_pages import build_pdf, show_text

NESTED_JSON = "[" * 200_000


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parse_arguments(*arguments):
    parser = argparse.ArgumentParser()
    add_batch_arguments(parser)
    return parser.parse_args(arguments)


@pytest.mark.parametrize("report_skipped", [False, True])
def test_directory_search_names_skipped_entries_on_request(capsys, report_skipped):
    Path(".cache").mkdir()
    for name in "a.pnm", "b.J2K", "clip.mp4", ".hidden.png", ".cache/c.png":
        Path(name).touch()
    batch = Batch("redact", parse_arguments("."), report_skipped=report_skipped)
    assert (batch.files, batch.exit_status) == (["a.pnm", "b.J2K"], 0)
    expected_lines = [
        "holotext redact: .cache: skipped: it is hidden",
        "holotext redact: .hidden.png: skipped: it is hidden",
        "holotext redact: clip.mp4: skipped: not an image or a PDF",
    ]
    assert capsys.readouterr().err.splitlines() == expected_lines * report_skipped


def test_config_and_checkpoint_are_passed_to_from_checkpoint(monkeypatch):
    monkeypatch.setattr(Detector, "from_checkpoint", lambda *args, **options: (args, options))
    args = parse_arguments("--config=lite", "--checkpoint=a.pth", "--device=cuda")
    options = dict(device="cuda", threads=None, min_score=None, quads=True)
    assert create_detector(Detector, args, quads=True) == (("lite", "a.pth"), options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config=lite"], "must be given together"),
        (["--checkpoint=a.pth"], "must be given together"),
        (["--config=lite", "--checkpoint=a.pth", "--model=base"], "got --model base"),
    ],
)
def test_inconsistent_model_options_are_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        create_detector(Detector, parse_arguments(*arguments))


def test_detect_prints_dpi_and_writes_blocks(capsys):
    Path("a.pdf").write_bytes(build_pdf(show_text("Total due")))
    Image.new("L", (8, 8)).save("b.tif", dpi=(204, 98))
    Image.new("L", (8, 8)).save("c.png")
    outputs = [f"--{name}=out" for name in ("draw", "crops", "icdar", "labelme")]
    exit_status, records, _ = run_detect(capsys, ".", "--threads=1", "--level=block", *outputs)
    assert exit_status == 0 and len(records[0]["instances"]) == 1
    assert [record.get("dpi") for record in records] == [150, [204, 98], None]
    [record] = run_detect(capsys, "a.pdf", "--threads=1", "--no-chars").records
    assert ["chars" in instance for instance in record["instances"]] == [False, False]


@pytest.mark.parametrize("nested_name", ["detections.jsonl", "labels.json"])
def test_eval_reports_deeply_nested_json(capsys, nested_name):
    Path("detections.jsonl").write_text(json.dumps(dict(image="a.png", instances=[])))
    LabelFile([dict(img_path="a.png", width=8, height=8, instances=[])]).write("labels.json")
    Path(nested_name).write_text(NESTED_JSON)
    assert main(["eval", "detections.jsonl", "labels.json"]) == 1
    stderr = capsys.readouterr().err
    assert nested_name in stderr and "nested too deeply" in stderr


@pytest.mark.parametrize(("name", "prefix"), [("a.json", ""), ("Label.txt", "a.png\t[{}, ")])
def test_convert_reports_deeply_nested_json(capsys, name, prefix):
    Image.new("L", (8, 8)).save("a.png")
    Path(name).write_text(prefix + NESTED_JSON)
    assert main(["convert", name, "out"]) == 1
    assert "nested too deeply" in capsys.readouterr().err
