"""PDFs as input: rendering, page selection and errors."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from holotext_mm import Detector, InputError
from holotext_mm.cli import main
from holotext_mm.io.images import decode_pages, read_header, read_image
from tests.support.detect_command import run_detect
from tests.support.pdfs import ENCRYPTION_TRAILER, write_pdf

# A filled text field without an appearance stream, which the renderer must generate, and a red
# square annotation.
FORM_PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/NeedAppearances true
/DR<</Font<</Helv<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Annots[4 0 R 5 0 R]>> endobj
4 0 obj <</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Ada)/DA(/Helv 20 Tf 0 g)/F 4
/Rect[10 60 190 90]/P 3 0 R>> endobj
5 0 obj <</Type/Annot/Subtype/Square/Rect[10 10 40 40]/C[1 0 0]/IC[1 0 0]/F 4>> endobj
trailer <</Root 1 0 R>>"""


@pytest.fixture(autouse=True)
def report_pdf(tmp_path, monkeypatch):
    """Write report.pdf, whose page n has n words, to a temporary working directory."""
    monkeypatch.chdir(tmp_path)
    write_pdf("report.pdf", "Total", "Total due", "Total due today", "Pay the sum now")


@pytest.mark.parametrize(
    ("options", "page_numbers", "width"),
    [
        ([], [1, 2, 3, 4], 300),
        (["--pages=3-,1", "--dpi=216"], [1, 3, 4], 432),
        (["--pages=2-3,9"], [2, 3], 300),
    ],
)
def test_detect_prints_one_record_per_selected_page(capsys, options, page_numbers, width):
    exit_status, records, _ = run_detect(capsys, ".", *options)
    assert exit_status == 0 and [record["page"] for record in records] == page_numbers
    assert [len(record["instances"]) for record in records] == page_numbers
    assert all(record["width"] == width for record in records)


def test_pages_option_also_selects_tiff_pages(capsys):
    first_page, *other_pages = (Image.new("L", (side, side)) for side in (8, 9, 10))
    first_page.save("scan.tif", save_all=True, append_images=other_pages)
    [record] = run_detect(capsys, "scan.tif", "--pages=2").records
    assert (record["page"], record["width"]) == (2, 9)


@pytest.mark.parametrize("pages", ["0", "3-2", "1-0", "-2", "1,,2", "a", ""])
def test_pages_option_rejects_invalid_ranges(capsys, pages):
    with pytest.raises(SystemExit):
        main(["detect", "report.pdf", f"--pages={pages}"])
    assert "--pages: expected 1-based page numbers" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--pages=5-", "report.pdf: none of the selected pages exists: the last page is 4"),
        ("--dpi=0", "dpi must be a finite number > 0, got 0"),
        ("--dpi=nan", "dpi must be a finite number > 0, got nan"),
        ("--dpi=50000", "report.pdf, page 1: over the limit of 200 megapixels at 50000 dpi"),
    ],
)
def test_detect_reports_out_of_range_pages_and_dpi(capsys, option, message):
    exit_status, records, stderr = run_detect(capsys, "report.pdf", option)
    assert (exit_status, records) == (1, []) and message in stderr


def test_detect_reports_encrypted_and_damaged_pdfs_and_continues(capsys):
    write_pdf("encrypted.pdf", "Secret", trailer=ENCRYPTION_TRAILER)
    Path("cut.pdf").write_bytes(Path("report.pdf").read_bytes()[:60])
    missing_page_pdf = FORM_PDF.replace(b"/Kids[3 0 R]/Count 1", b"/Kids[3 0 R 9 0 R]/Count 2")
    Path("short.pdf").write_bytes(missing_page_pdf)
    output = run_detect(capsys, ".", "--pages=1-2")
    assert output.exit_status == 1
    assert output.image_paths == ["report.pdf", "report.pdf", "short.pdf"]
    assert output.stderr.splitlines() == [
        "holotext detect: cut.pdf: it is damaged, or not a PDF",
        "holotext detect: encrypted.pdf: it is encrypted",
        "holotext detect: short.pdf, page 2: it is damaged",
    ]


def test_form_fields_and_annotations_are_rendered_without_highlight():
    [page] = decode_pages(FORM_PDF, dpi=72)
    assert (page.pixels[10:40, 10:60] < 100).all(2).sum() > 50
    assert page.pixels[75, 25].tolist() == [255, 0, 0]
    assert (page.pixels[15:35, 100:180] == 255).all()


def test_us_letter_page_renders_at_exact_size():
    assert read_image(FORM_PDF.replace(b"200 100", b"612 792")).shape == (1650, 1275, 3)


def test_detector_call_accepts_only_single_page_pdfs():
    write_pdf("one.pdf", "Total due")
    detector, data = Detector(threads=1), b"\n\n" + Path("one.pdf").read_bytes()
    assert len(detector(data).words) == 2
    with pytest.raises(InputError, match="several pages"):
        detector("report.pdf")
    [result] = detector.pages("report.pdf", [2])
    assert (result.path, result.page) == ("report.pdf", 2)
    assert read_header("report.pdf") == ("PDF", read_image(data).shape[1::-1], 1, 4)


def test_pdf_rendering_is_thread_safe():
    expected_pages = [read_image("report.pdf", page=number) for number in range(1, 5)]
    page_numbers = [1, 2, 3, 4] * 20
    with ThreadPoolExecutor(4) as pool:
        pages = pool.map(lambda number: read_image("report.pdf", page=number), page_numbers)
        for number, pixels in zip(page_numbers, pages):
            assert np.array_equal(pixels, expected_pages[number - 1])


def test_eval_matches_pdf_labels_to_detections_at_different_dpi(capsys):
    output = run_detect(capsys, "report.pdf", "--mmocr=labels/all.json", "--labelme=labels")
    assert output.exit_status == 0
    records = run_detect(capsys, "report.pdf", "--dpi=160").records
    Path("detections.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert main(["eval", "detections.jsonl", "labels/all.json", "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["hmean"], scores["images"]) == (1, 4)
