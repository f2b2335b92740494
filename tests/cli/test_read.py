"""`holotext read`."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from PIL import Image

from holotext_mm import Reader, weights_path
from holotext_mm.cli import main
from tests.support.readings import make_cells, make_reading
from tests.support.recognition import SIGN_WORDS, write_constant_recognizer
from tests.support.signs import draw_sign


class CommandResult(NamedTuple):
    exit_status: int
    stdout: str
    stderr: str


@pytest.fixture
def run_read(tmp_path, monkeypatch, capsys, sign):
    """A function that runs the command in a directory that contains the sign as a.png."""
    monkeypatch.chdir(tmp_path)
    Image.fromarray(sign[0]).save("a.png")

    def run_command(*arguments):
        return CommandResult(main(["read", "--threads", "1", *arguments]), *capsys.readouterr())

    return run_command


def test_custom_recognizer_requires_matching_character_file(run_read):
    Image.fromarray(draw_sign([(40, 40, "STATION")])[0]).save("b.png")
    write_constant_recognizer("custom.onnx", "Дом", embeds_characters=False)
    arguments = "b.png", "--recogniser", "custom.onnx"
    assert "custom.txt" in run_read(*arguments).stderr
    Path("custom.txt").write_text("Д\nо\n", "utf-8")
    assert "has 3 characters" in run_read(*arguments).stderr
    Path("custom.txt").write_text("Д\nо\nм\n", "utf-8")
    assert run_read(*arguments) == (0, "Дом\n", "")


@pytest.mark.parametrize(
    ("path", "message"),
    [("no.onnx", "No such file"), ("a.png", "not an ONNX"), (weights_path("onnx"), "not a PP-OCR")],
)
def test_invalid_recognizer_file_is_reported(run_read, path, message):
    exit_status, stdout, stderr = run_read("a.png", "--recogniser", path)
    assert (exit_status, stdout) == (1, "") and message in stderr


def test_missing_rapidocr_error_names_the_extra(run_read, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    assert "[read]" in run_read("a.png").stderr


def test_json_output_extends_detect_output_with_text(run_read, capsys):
    main(["detect", "a.png", "--threads", "1"])
    detect_output = json.loads(capsys.readouterr().out)
    read_output = json.loads(run_read("a.png", "--format", "json").stdout)
    assert [instance.pop("text") for instance in read_output["instances"]] == SIGN_WORDS
    assert all(0.8 < instance.pop("confidence") <= 1 for instance in read_output["instances"])
    assert read_output.pop("text").split() == SIGN_WORDS
    assert read_output == detect_output


def test_text_output_delimits_files_and_pages_and_skips_failed_file(run_read):
    pages = [Image.fromarray(draw_sign([(40, 40, text)])[0]) for text in ("FIRST", "SECOND")]
    pages[0].save("b\x1b.tif", save_all=True, append_images=pages[1:])
    exit_status, stdout, stderr = run_read("missing.png", "b\x1b.tif")
    assert (exit_status, stdout) == (1, "==> b .tif <==\nFIRST\n\fSECOND\n")
    assert "missing.png" in stderr


def test_alto_to_stdout_requires_one_valid_file(run_read):
    Path("bad.png").write_text("no image")
    assert "-o DIR" in run_read("a.png", "bad.png", "--format", "alto").stderr
    assert run_read("bad.png", "--format", "alto")[:2] == (1, "")


def test_output_directory_gets_one_file_per_valid_input_without_overwriting(run_read):
    Path("bad.png").write_text("no image")
    assert run_read("a.png", "bad.png", "-o", "out").exit_status == 1
    [path] = Path("out").iterdir()
    assert (path.name, path.read_text().split()) == ("a.png.txt", SIGN_WORDS)
    path.write_text("corrected")
    assert run_read("a.png", "-o", "out").exit_status == 1 and path.read_text() == "corrected"


@pytest.fixture
def stub_readings(monkeypatch):
    """A dictionary from (path, page number) to the Reading that `Reader` returns for that page."""
    readings = {}
    monkeypatch.setattr(Reader, "detect_page", lambda _, page: readings[page.path, page.number])
    image = Image.new("L", (8, 8))
    image.save("b*.tif", save_all=True, append_images=[image] * 2)
    return readings


@pytest.mark.parametrize(
    ("format_name", "expected"),
    [
        ("text", "==> a.png <==\nA\n\n==> b*.tif <==\nB\t1\n\f\fC\t2\n"),
        ("csv", "a.png\n\nb*.tif\nB,1\n\nC,2\n"),
        (
            "markdown",
            "# a.png\n\nA\n\n# b\\*.tif\n\n"
            "| B | 1 |\n| --- | --- |\n\n---\n\n| C | 2 |\n| --- | --- |\n",
        ),
    ],
)
def test_files_and_pages_are_delimited(run_read, stub_readings, format_name, expected):
    stub_readings["a.png", None] = make_reading("A")
    for number, rows in enumerate([[["B", "1"]], [], [["C", "2"]]], 1):
        stub_readings["b*.tif", number] = make_reading(*make_cells(rows))
    exit_status, stdout, stderr = run_read("a.png", "b*.tif", "--format", format_name)
    assert (exit_status, stdout) == (0, expected)
    assert ("b*.tif, page 2: no table found" in stderr) == (format_name == "csv")


def test_unread_lines_are_reported_and_the_rest_is_written(run_read, stub_readings):
    reading = stub_readings["b*.tif", 2] = make_reading("Total", "?")
    reading.lines[1].is_unread = True
    exit_status, stdout, stderr = run_read("b*.tif", "--pages", "2")
    assert (exit_status, stdout) == (1, reading.to_text())
    assert "b*.tif, page 2: " in stderr and "--lang" in stderr
    assert run_read("b*.tif", "--pages", "2", "-o", "out").exit_status == 1
    assert Path("out/b*.tif.txt").read_text() == reading.to_text()


def test_pdf_format_requires_output_directory_and_extra(run_read, monkeypatch):
    assert "-o DIR" in run_read("a.png", "--format", "pdf").stderr
    monkeypatch.setitem(sys.modules, "ocrmypdf", None)
    assert "[pdf]" in run_read("a.png", "--format", "pdf", "-o", "out").stderr


def test_pdf_format_continues_after_invalid_file(run_read):
    pytest.importorskip("ocrmypdf")
    Path("bad.pdf").write_text("%PDF-1.4 damaged")
    exit_status, _, stderr = run_read("bad.pdf", "a.png", "--format", "pdf", "-o", "out")
    assert exit_status == 1 and "bad.pdf" in stderr
    assert [path.name for path in Path("out").iterdir()] == ["a.png.pdf"]
