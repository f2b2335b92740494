"""`holotext convert` on a user's PDFs."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from holotext_mm.cli import main
from tests.support.conversion import (
    read_records,
)
from tests.support.pdfs import ENCRYPTION_TRAILER, write_pdf


@pytest.mark.parametrize(("options", "size"), [([], (300, 150)), (["--dpi", "216"], (432, 216))])
def test_pdf_labels_match_rendered_text(options, size):
    write_pdf("a.PDF", "Total due", "Total due")
    assert main(["convert", "a.PDF", "out", *options]) == 0
    assert (
        len(read_records("train")) == 1
        and read_records("train").keys() != read_records("val").keys()
    )
    (page,) = read_records("val").values()
    assert [word["text"] for word in page["instances"]] == ["Total", "due"]
    assert [len(word["char_polygons"]) for word in page["instances"]] == [5, 3]
    with Image.open(Path("out", page["img_path"])) as image:
        assert image.size == (page["width"], page["height"]) == pytest.approx(size, abs=1)
        ink_box = image.convert("L").point(lambda level: level < 190).getbbox()
    (line,) = np.reshape(page["lines"], (-1, 4, 2))
    assert line[::2].ravel() == pytest.approx(ink_box, abs=1.5) and page["exact"]
    assert main(["convert", "out", "again"]) == 0
    assert read_records("val", "again") == read_records("val")


@pytest.mark.parametrize("seed", range(3))
def test_pages_of_one_pdf_stay_in_one_split(seed):
    for name in ("a", "b", "more/a"):
        write_pdf(f"in/{name}.pdf", "One", "Two", "Three")
    assert main(["convert", "in", "out", "--seed", str(seed)]) == 0
    train, val = (
        {name.split(".")[0] for name in read_records(split)} for split in ("train", "val")
    )
    assert len(val) == 1 and train ^ val == {"a", "a-2", "b"}
    assert len(read_records("train")) + len(read_records("val")) == 9


def test_pages_without_embedded_text_are_skipped(capsys):
    write_pdf("in/a.pdf", "One", "", "Three")
    Image.new("RGB", (144, 72), "gray").save("in/scan.pdf")
    assert main(["convert", "in", "out"]) == 0
    assert {*read_records("train"), *read_records("val")} == {"a.page1.png", "a.page3.png"}
    assert "such as scans (1)" in capsys.readouterr().out
    assert main(["convert", "in/scan.pdf", "other"]) == 1
    assert "scan.pdf has no embedded text" in capsys.readouterr().err


def test_error_lists_every_unreadable_pdf(capsys):
    write_pdf("in/good.pdf", "One")
    write_pdf("in/locked.pdf", "One", trailer=ENCRYPTION_TRAILER)
    Path("in/truncated.pdf").write_bytes(Path("in/good.pdf").read_bytes()[:60])
    assert main(["convert", "in", "out"]) == 1
    error = capsys.readouterr().err
    assert "locked.pdf: it is encrypted" in error and "truncated.pdf: it is damaged" in error
    assert [path.name for path in Path().iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--dpi 0", "--dpi must be a finite number > 0, got 0"),
        ("--dpi 1e6", "megapixels"),
        ("--unit line", "--unit must be 'word'"),
    ],
)
def test_invalid_pdf_option_is_rejected(options, message, capsys):
    write_pdf("a.pdf", "One")
    assert main(["convert", "a.pdf", "out", *options.split()]) == 1
    assert message in capsys.readouterr().err


def test_label_files_take_precedence_over_pdf_in_same_directory():
    write_pdf("in/manual.pdf", "One")
    Image.new("RGB", (64, 48)).save("in/a.png")
    Path("in/a.txt").write_text("8,16,40,16,40,24,8,24")
    assert main(["convert", "in", "out"]) == main(["convert", "in", "b", "--format", "pdf"]) == 0
    assert (list(read_records("train")), list(read_records("train", "b"))) == (
        ["a.png"],
        ["manual.page1.png"],
    )
