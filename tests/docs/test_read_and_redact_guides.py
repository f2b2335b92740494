"""The examples of docs/redact.md, run unmodified."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from holotext_mm.io.images import read_image
from tests.support.doc_shell import ROOT, extract_code_blocks
from tests.support.pdfs import write_pdf

FIRST_WORD_WINDOW = np.s_[55:75, 50:150]  # Inside the first word of the `sign` fixture.


@pytest.fixture(autouse=True)
def example_inputs(tmp_path, monkeypatch, sign):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PYTHON", sys.executable)
    Path("scans").mkdir()
    for name in "photo.jpg", "scans/a.png", "scans/b.png":
        Image.fromarray(sign[0]).save(name)
    write_pdf(Path("report.pdf"), *["Total due"] * 3)


def run_shell_examples(page_path):
    script = 'holotext() { "$PYTHON" -m holotext_mm "$@"; }\n'
    script += "".join(extract_code_blocks(page_path, "bash"))
    command = ["bash", "-ec", script]
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8")


@pytest.mark.slow
def test_redact_commands_write_redacted_copies(sign):
    run_shell_examples("docs/redact.md")
    output_names = sorted(path.name for path in Path("covered").iterdir())
    assert output_names == ["a.png", "b.png", "report.pdf"]
    assert read_image("covered/a.png")[FIRST_WORD_WINDOW].max() == 0
    assert np.abs(read_image("matched/photo.jpg") - sign[0].astype(int)).mean() < 3
    assert read_image("erased/photo.jpg").min() > 180


def test_redactor_example_writes_covered_image(capsys):
    exec(extract_code_blocks("docs/redact.md", "python")[0], {})
    assert 0.1 < float(capsys.readouterr().out) < 0.5
    assert read_image("covered.png")[FIRST_WORD_WINDOW].max() == 0
