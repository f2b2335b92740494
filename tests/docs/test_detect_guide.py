"""Runs the command-line and Python examples of docs/detect.md verbatim."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mmengine.runner import CheckpointLoader

from tests.support.image_files import save_pixels
from tests.support.pdfs import write_pdf

ROOT = Path(__file__).parents[2]
SHELL_FUNCTION = 'holotext() { "$PYTHON" -m holotext_mm "$@"; }\n'

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def example_files(tmp_path, monkeypatch, sign):
    """Create the files that the examples reference, in a temporary working directory."""
    monkeypatch.chdir(tmp_path)
    save_pixels(sign[0], "photo.jpg", "scans/a.png", "scans/b.png")
    write_pdf("report.pdf", *["Total due"] * 8)
    shutil.copytree(ROOT / "docs/images", "docs/images")


def extract_example(heading, index=0):
    """Return the bash or Python code block number `index` after `heading`."""
    text = (ROOT / "docs/detect.md").read_text("utf-8").split(f"# {heading}\n")[1]
    return re.findall(r"```(?:bash|python)\n(.*?)```", text, re.DOTALL)[index]


def run_command(*command):
    """Run `command` and return the lines of its stdout."""
    env = os.environ | dict(PYTHONPATH=str(ROOT), PYTHON=sys.executable)
    return subprocess.check_output(command, env=env, text=True).splitlines()


def run_python_script(code):
    Path("example.py").write_text(code)
    return run_command(sys.executable, "example.py")


def test_command_line_examples_process_files_pdf_pages_and_stdin():
    lines = run_command("bash", "-ec", SHELL_FUNCTION + extract_example("Command line"))
    records = [json.loads(line) for line in lines]
    image_paths = [record["image"] for record in records]
    assert image_paths[:3] == ["photo.jpg", "scans/a.png", "scans/b.png"]
    page_widths = [(record["page"], record["width"]) for record in records[3:7]]
    assert page_widths == [(number, 400) for number in (1, 2, 3, 7)]
    assert {"./scans/a.png", "./out/photo.boxes.png"} < set(image_paths[7:])


def test_born_digital_example_prints_the_same_text_with_and_without_the_layer():
    lines = run_command("bash", "-ec", SHELL_FUNCTION + extract_example("Born-digital PDFs"))
    assert sum("Total due" in line for line in lines) == 2


def test_single_image_example_prints_angles_and_char_counts():
    lines = run_python_script(extract_example("Python"))
    assert lines and all(re.fullmatch(r"\S+ \[[\d, ]+\]", line) for line in lines)


def test_pages_and_map_example_prints_one_line_per_page():
    lines = run_python_script(extract_example("Many images"))
    assert sorted(lines) == ["1 1", "2 1", "3 1", "scans/a.png 4", "scans/b.png 4"]


def test_dask_example_runs_on_two_local_workers():
    write_pdf("scans/c.pdf", "Total", "Total due")
    lines = run_python_script(extract_example("Several machines"))
    assert lines == ["a.png [4]", "b.png [4]", "c.pdf [1, 2]"]


def test_inferencer_example_runs_with_an_untrained_recognizer(monkeypatch, capsys):
    def load_empty_checkpoint(*args, **kwargs):
        return dict(state_dict={})

    monkeypatch.setitem(CheckpointLoader._schemes, "https://", load_empty_checkpoint)
    exec(extract_example("MMOCR's inferencers"), {})
    assert len(ast.literal_eval(capsys.readouterr().out.splitlines()[-1])) > 3
