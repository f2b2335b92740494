"""The examples of docs/formats.md, run unmodified."""

import json
import sys
from pathlib import Path

import pypdfium2 as pdfium
import pytest

from tests.support.doc_shell import ROOT, extract_code_blocks, run_script
from tests.support.pdf_text import extract_page_words, extract_word_boxes
from tests.support.scans import INVOICE_ROWS, SCAN_WORDS, write_invoice, write_scanned_pdf

pytest.importorskip("ocrmypdf")
pytestmark = pytest.mark.slow

PAGE_PATH = "docs/formats.md"


@pytest.fixture(autouse=True)
def example_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_invoice("invoice.png")
    write_scanned_pdf("scan.pdf", 0, 93)


def test_read_commands_write_every_format():
    stdout = run_script(extract_code_blocks(PAGE_PATH, "bash")[0])
    assert [line.split("\t") for line in stdout.splitlines()] == INVOICE_ROWS
    assert Path("invoice.md").read_text() in extract_code_blocks(PAGE_PATH, "markdown")[0]
    assert Path("invoice.csv").read_text().splitlines() == [",".join(row) for row in INVOICE_ROWS]
    last_cell = json.loads(Path("invoice.jsonl").read_text())["instances"][-1]
    assert (last_cell["text"], last_cell["row"], last_cell["column"]) == ("-35.50", 2, 2)
    assert Path("scan.hocr").read_text().count("scan_res 144 144") == 2
    assert 'CONTENT="Discount"' in Path("alto/invoice.png.xml").read_text()
    assert "Discount" in extract_page_words("searchable/invoice.png.pdf")[0]
    assert list(map(sorted, extract_page_words("searchable/scan.pdf"))) == [sorted(SCAN_WORDS)] * 2


def test_ocrmypdf_commands_rotate_and_deskew_without_tesseract(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTHON", sys.executable)
    shell_function = 'ocrmypdf() { PATH=/nonexistent "$PYTHON" -m ocrmypdf "$@"; }\n'
    run_script(shell_function + extract_code_blocks(PAGE_PATH, "bash")[1])
    assert Path("out.txt").read_text().split() == SCAN_WORDS * 2
    width, height = pdfium.PdfDocument("out.pdf")[1].get_size()
    assert width > height
    words = extract_word_boxes("out.pdf")[1]
    assert [text for text, _ in words] == SCAN_WORDS


def test_python_examples_write_markdown_and_pdfs(capsys):
    for code in extract_code_blocks(PAGE_PATH, "python"):
        exec(code, {})
    assert "| Discount |  | -35.50 |" in capsys.readouterr().out
    assert "Quantity" in extract_page_words("invoice.pdf")[0]
    assert extract_page_words("searchable.pdf")[0] == SCAN_WORDS
