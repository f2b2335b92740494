"""`holotext detect`: options, input listing and per-image errors."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from holotext_mm import Detector, InputError, weights_path
from holotext_mm.paths import BUNDLED_MODELS
from holotext_mm.runtime.session import Session
from tests.support.detect_command import run_detect
from tests.support.image_files import save_pixels, save_two_page_tiff
from tests.support.signs import draw_sign

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw_fading_text():
    """Draw lines of decreasing contrast, so that word scores span the model's threshold."""
    rows = [(10, 8 + 26 * row, "quiet words fade out of sight here") for row in range(14)]
    image = draw_sign(rows, (360, 380), 16)[0].astype(float)
    contrast = np.geomspace(1, 0.01, len(image))[:, None, None]
    noise = np.random.default_rng(0).normal(0, 4, image.shape)
    return (200 + (image - image[0, 0]) * 0.8 * contrast + noise).clip(0, 255).astype(np.uint8)


def test_lower_min_score_gives_more_detections(capsys):
    image = draw_fading_text()
    low_count, default_count, high_count = (
        len(Detector(min_score=min_score)(image).words) for min_score in (0.1, None, 1)
    )
    assert low_count > default_count > high_count
    save_pixels(image, "fading.png")
    [record] = run_detect(capsys, "fading.png", "--min-score=0.1").records
    assert len(record["instances"]) == low_count
    assert "in [0, 1], got 50" in run_detect(capsys, "fading.png", "--min-score=50").stderr


@pytest.mark.parametrize("model_name", BUNDLED_MODELS)
def test_model_option_selects_bundled_model_by_name(capsys, sign, model_name):
    save_pixels(sign[0], "in/straße.png")
    exit_status, [record], _ = run_detect(capsys, "in", "--model", model_name)
    expected = Detector(weights_path("onnx", model_name))(record.pop("image")).to_dict()
    assert exit_status == 0 and record == expected and len(record["instances"]) == 4


def test_detect_reads_paths_from_stdin_and_continues_after_damaged_file(capsys, monkeypatch, sign):
    save_pixels(sign[0], "in/a/straße.png", "in/b/straße.png")
    Path("scan.pdf").write_bytes(b"%PDF-1.4")
    path_list = "in/b/straße.png\r\nscan.pdf\r\n\r\nin/a\r\n".encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path_list)))
    output = run_detect(capsys, "--level", "line")
    assert output.exit_status == 1 and "scan.pdf: it is damaged" in output.stderr
    assert output.image_paths == ["in/b/straße.png", "in/a/straße.png"]
    assert len(output.records[0]["instances"]) == 2


def test_detect_prints_one_record_per_tiff_page(capsys, sign):
    save_two_page_tiff(sign[0], "two.tif")
    records = run_detect(capsys, "two.tif").records
    assert [(record["page"], len(record["instances"])) for record in records] == [(1, 4), (2, 0)]
    with pytest.raises(InputError, match="pages"):
        Detector()("two.tif")


def test_detect_follows_symlinks_once_and_skips_hidden_directories(capsys, sign):
    save_pixels(sign[0], "in/v2/a.png", "in/.thumbnails/a.png", "external/b.png")
    for link, target in ("in/linked", "../external"), ("in/latest", "v2"), ("in/v2/loop", ".."):
        os.symlink(target, link)
    output = run_detect(capsys, "in")
    assert (output.exit_status, output.stderr) == (0, "")
    assert output.image_paths == ["in/linked/b.png", "in/v2/a.png"]
    assert run_detect(capsys, "in/.thumbnails").image_paths == ["in/.thumbnails/a.png"]


def test_detect_reports_unreadable_directories_and_broken_symlinks(capsys, monkeypatch, sign):
    save_pixels(sign[0], "in/a.png", "in/locked/b.png")
    os.symlink("../unmounted", "in/disk")
    original_scandir = os.scandir

    def scan_or_deny(directory):  # chmod would have no effect when the tests run as root.
        if directory == "in/locked":
            raise PermissionError(errno.EACCES, "Permission denied", directory)
        return original_scandir(directory)

    monkeypatch.setattr(os, "scandir", scan_or_deny)
    output = run_detect(capsys, "in")
    assert (output.exit_status, output.image_paths) == (1, ["in/a.png"])
    assert "in/locked: Permission denied" in output.stderr
    assert "in/disk: a broken link" in output.stderr


@pytest.mark.parametrize(
    ("patched_class", "method_name", "error"),
    [
        (Image.Image, "crop", MemoryError()),
        (Session, "run", RuntimeError("Failed to allocate memory for requested buffer")),
    ],
    ids=["decoding", "network"],
)
def test_allocation_failure_skips_only_one_image(
    capsys, monkeypatch, sign, patched_class, method_name, error
):
    save_pixels(sign[0], "a.png", "b.png")
    original_method, pending_errors = getattr(patched_class, method_name), [error]

    def fail_first_call(*args, **kwargs):
        if pending_errors:
            raise pending_errors.pop()
        return original_method(*args, **kwargs)

    monkeypatch.setattr(patched_class, method_name, fail_first_call)
    output = run_detect(capsys, "--threads=1", ".")
    assert (output.exit_status, output.image_paths) == (1, ["b.png"])
    assert output.stderr == "holotext detect: a.png: ran out of memory\n"


def test_detect_does_not_import_training_pdf_or_heic_libraries(sign):
    save_pixels(sign[0], "sign.png")
    code = (
        "import sys; from holotext_mm.cli import main; assert main(['detect', sys.argv[1]]) == 0; "
        "print({'torch', 'mmengine', 'pypdfium2', 'pillow_heif'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, Path("sign.png").resolve()]
    assert subprocess.check_output(command, cwd=ROOT).endswith(b"set()\n")
