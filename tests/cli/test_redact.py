"""`holotext redact`: output formats, metadata removal and failure handling."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pillow_heif
import pypdfium2 as pdfium
import pytest
from PIL import Image, PngImagePlugin

from holotext_mm.cli import batch, main
from holotext_mm.io.images import decode_pages, read_header, read_image
from tests.support.pdfs import write_pdf
from tests.support.recognition import write_constant_recognizer
from tests.support.redaction import crop_box
from tests.support.signs import draw_sign

SECRET = b"SECRET-7391"
EXIF_IMAGE_DESCRIPTION, EXIF_ORIENTATION = 0x010E, 0x0112


@pytest.fixture
def run_redact(tmp_path, monkeypatch, capsys, sign):
    """A function that runs the command next to a.png, and returns its exit status and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "PROGRESS_BAR_DELAY", 1000)  # A busy machine would show the bar.
    Image.fromarray(sign[0]).save("a.png")

    def run_command(*arguments, output_directory="out"):
        exit_status = main(["redact", "--threads", "1", "-o", output_directory, *arguments])
        return exit_status, capsys.readouterr().err

    return run_command


def assert_words_covered(image, words):
    assert all(crop_box(image, polygon).mean() < 12 for _, polygon in words)
    assert image[-20:].mean() > 200


def list_files(directory):
    paths = filter(Path.is_file, Path(directory).rglob("*"))
    return sorted(path.relative_to(directory).as_posix() for path in paths)


@pytest.mark.slow
def test_redact_preserves_format_and_strips_metadata(run_redact, sign):
    exif, png_info = Image.Exif(), PngImagePlugin.PngInfo()
    exif[EXIF_IMAGE_DESCRIPTION] = SECRET.decode()
    png_info.add_text("Comment", SECRET.decode())
    image, input_directory = Image.fromarray(sign[0]), Path("in")
    input_directory.mkdir()
    for suffix in "jpg", "png", "webp", "tif", "avif", "gif", "jp2", "bmp", "ppm":
        image.save(input_directory / f"a.{suffix}", exif=exif, comment=SECRET, pnginfo=png_info)
    image.convert("L").save(input_directory / "a.pgm")
    image.save(input_directory / "misnamed.png", "JPEG")
    pillow_heif.from_pillow(image).save(input_directory / "a.heic", exif=exif.tobytes())
    assert sum(SECRET in path.read_bytes() for path in input_directory.iterdir()) == 8

    assert run_redact("in") == (0, "") and list_files("out") == list_files("in")
    for name in list_files("out"):
        output_path = Path("out", name)
        assert read_header(output_path).format == read_header(input_directory / name).format
        assert SECRET not in output_path.read_bytes()
        assert_words_covered(read_image(output_path), sign[1])
    assert Path("out/a.pgm").read_bytes().startswith(b"P5")


def test_redact_applies_and_removes_exif_orientation(run_redact, sign):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    Image.fromarray(np.rot90(sign[0])).save("b.jpg", exif=exif)
    run_redact("b.jpg")
    assert not Image.open("out/b.jpg").getexif()
    assert_words_covered(np.array(Image.open("out/b.jpg")), sign[1])


def test_redact_keeps_only_first_frame(run_redact, sign):
    first, second = Image.fromarray(sign[0]), Image.fromarray(sign[0][::-1])
    formats = {"b.gif": "GIF", "b.png": "PNG", "b.webp": "WEBP", "b.jpg": "MPO"}
    for name, file_format in formats.items():
        first.save(name, file_format, save_all=True, append_images=[second])
        assert Image.open(name).n_frames == 2
    assert run_redact(*formats) == (0, "")
    assert [getattr(Image.open(f"out/{name}"), "n_frames", 1) for name in formats] == [1] * 4


def test_redact_removes_text_in_transparent_pixels(run_redact, sign):
    image, words = sign
    alpha = np.full(image.shape[:2], 255, np.uint8)
    alpha[115:] = 0
    Image.fromarray(np.dstack([image, alpha])).save("b.png")
    run_redact("b.png")
    output, (_, transparent_polygon) = Image.open("out/b.png"), words[2]
    assert not output.has_transparency_data
    assert np.ptp(crop_box(np.array(output), transparent_polygon)) == 0


def test_redact_covers_every_tiff_page(run_redact, sign):
    second_sign = draw_sign([(60, 70, "Second page")], (400, 200))
    second_page = Image.fromarray(second_sign[0])
    Image.fromarray(sign[0]).save("b.tif", save_all=True, append_images=[second_page])
    run_redact("b.tif")
    for page, (_, words) in zip(decode_pages("out/b.tif"), (sign, second_sign), strict=True):
        assert_words_covered(page.pixels, words)


def test_redact_preserves_pdf_page_sizes_and_removes_text_layer(run_redact):
    write_pdf(Path("b.pdf"), "Total due", "Second page")
    assert run_redact("b.pdf", "--dpi", "144") == (0, "")
    original, redacted = pdfium.PdfDocument("b.pdf"), pdfium.PdfDocument("out/b.pdf")
    assert not any(redacted.get_metadata_dict().values())
    for before, after in zip(original, redacted, strict=True):
        assert after.get_size() == pytest.approx(before.get_size(), abs=0.5)
        assert before.get_textpage().count_chars() and not after.get_textpage().count_chars()
        before_image, after_image = (
            page.render(2, grayscale=True).to_numpy() for page in (before, after)
        )
        assert after_image[before_image < 250].max() < 30 and after_image.mean() > 128


def test_redact_never_overwrites_files(run_redact):
    original_bytes = Path("a.png").read_bytes()
    os.mkdir("linked")
    os.symlink("../a.png", "linked/a.png")
    for source, output_directory in ("a.png", "."), (".", "."), ("a.png", "linked"):
        exit_status, stderr = run_redact(source, output_directory=output_directory)
        assert exit_status == 1 and "exists" in stderr
        assert Path("a.png").read_bytes() == original_bytes


def test_redact_preserves_subdirectories_and_rejects_name_collisions(run_redact, sign):
    os.mkdir("sub")
    Image.fromarray(sign[0]).save("sub/a.png")
    assert run_redact(".") == (0, "") and list_files("out") == ["a.png", "sub/a.png"]
    # The second run excludes the first run's outputs from its inputs.
    assert run_redact(".")[0] == 1 and list_files("out") == ["a.png", "sub/a.png"]
    exit_status, stderr = run_redact("a.png", "sub/a.png", output_directory="flat")
    assert exit_status == 1 and "same name" in stderr and list_files("flat") == ["a.png"]


def test_redact_writes_no_output_for_file_with_corrupt_page(run_redact, sign):
    image = Image.fromarray(sign[0])
    image.save("b.tif", save_all=True, append_images=[image])
    Path("b.tif").write_bytes(Path("b.tif").read_bytes()[:-5000])
    exit_status, stderr = run_redact("b.tif", "missing.png", "a.png")
    assert exit_status == 1 and "b.tif" in stderr and "missing.png" in stderr
    assert list_files("out") == ["a.png"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="requires RLIMIT_FSIZE")
def test_redact_leaves_no_truncated_file_after_write_error(run_redact, sign):
    os.mkdir("in")
    image = np.random.default_rng(0).normal(sign[0][:96, :96], 9).clip(0, 255).astype(np.uint8)
    for suffix in "jpg", "bmp", "jp2", "ppm", "gif", "png", "tif", "webp", "pdf":
        Image.fromarray(image).save(f"in/a.{suffix}")
    code = (
        "import resource, sys; from holotext_mm.cli import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400)); sys.exit(main())"
    )
    command = [sys.executable, "-B", "-c", code, "redact", "in", "-o", "out", "--model=lite"]
    process = subprocess.run([*command, "--threads=1"], capture_output=True, text=True, timeout=30)
    assert (process.returncode, process.stderr.count("cannot write")) == (1, 9)
    assert list_files("out") == []


def test_redact_removes_temporary_file_on_sigterm(run_redact, monkeypatch):
    def raise_sigterm(*arguments):
        assert list_files("out") and callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("holotext_mm.cli.redact.write_pages", raise_sigterm)
    assert run_redact("a.png")[0] == 143 and list_files("out") == []
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_redact_reports_and_copies_file_without_match(run_redact, sign):
    exit_status, stderr = run_redact("a.png", "--match", "absent")
    assert (exit_status, stderr) == (0, "holotext redact: a.png: found nothing to redact\n")
    assert (read_image("out/a.png") == sign[0]).all()


def test_match_writes_text_layer_and_report_without_covered_words(run_redact):
    write_pdf(Path("b.pdf"), "Card 4539 1488", "0343 6467 expires", "Ask Quixby now")
    options = "--preset", "card,iban", "--match", "Qu.xby", "--report", "report.jsonl"
    assert run_redact("b.pdf", *options) == (0, "holotext redact: b.pdf: no match for 'iban'\n")
    document = pdfium.PdfDocument("out/b.pdf")
    texts = [page.get_textpage().get_text_range().split() for page in document]
    assert texts == [["Card"], ["expires"], ["Ask", "now"]]
    assert not any(document.get_metadata_dict().values())

    records = list(map(json.loads, Path("report.jsonl").read_text().splitlines()))
    assert [(record["file"], record["page"], record["pattern"]) for record in records] == [
        *(("b.pdf", 1, "card"), ("b.pdf", 2, "card"), ("b.pdf", 3, "Qu.xby"))
    ]
    assert not any("text" in record for record in records)
    for record, page in zip(records, decode_pages("out/b.pdf")):
        left, top, right, bottom = record["box"]
        assert page.pixels[top + 2 : bottom - 2, left + 4 : right - 4].max() == 0


def test_report_includes_text_on_request_and_is_never_overwritten(run_redact):
    options = "a.png", "--match", "STAT", "--report", "report.jsonl", "--report-text"
    assert run_redact(*options) == (0, "")
    assert json.loads(Path("report.jsonl").read_text())["text"] == "STAT"
    exit_status, stderr = run_redact(*options, output_directory="second")
    assert exit_status and "already exists" in stderr and not Path("second/a.png").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--match", "Иван"], "cannot produce"),
        (["--match", "a{99999999999}"], "at most 50000"),
        (["--match", "NORTH"], "a.png: match .* exceeded the timeout"),
        (["--report", "report.jsonl"], "requires --match"),
    ],
)
def test_redact_writes_no_copy_after_pattern_error(run_redact, monkeypatch, options, message):
    monkeypatch.setattr("holotext_mm.redaction.patterns.BASE_TIMEOUT", -1)
    exit_status, stderr = run_redact("a.png", *options)
    assert exit_status and re.search(message, stderr) and list_files("out") == []


def test_match_reports_unread_lines_with_exit_status_1(run_redact):
    write_constant_recognizer("rec.onnx", "N")  # It returns one letter for any line.
    exit_status, stderr = run_redact("a.png", "--match", "N", "--recogniser", "rec.onnx")
    assert exit_status == 1 and "a.png: matches may remain legible" in stderr
    assert list_files("out") == ["a.png"]


def test_redact_names_files_that_it_does_not_copy(run_redact):
    os.mkdir("in")
    os.rename("a.png", "in/a.png")
    Path("in/clip.mp4").write_bytes(b"video")
    exit_status, stderr = run_redact("in")
    assert exit_status == 0 and "clip.mp4" in stderr and list_files("out") == ["a.png"]
