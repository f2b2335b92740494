"""The examples of docs/read.md, run unmodified."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.support.doc_shell import ROOT, extract_code_blocks
from tests.support.pdfs import write_pdf
from tests.support.recognition import SIGN_WORDS, write_constant_recognizer
from tests.support.script_pages import draw_rows, require_tesseract

RUSSIAN_TEXT = "Книги стоят на верхней полке"


@pytest.fixture(autouse=True)
def example_inputs(tmp_path, monkeypatch, sign):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(sign[0]).save("photo.jpg")


@pytest.fixture
def russian_letter():
    require_tesseract("rus")
    Image.fromarray(draw_rows([RUSSIAN_TEXT])).save("letter.png")


def run_shell_example(index):
    script = 'holotext() { "$PYTHON" -m holotext_mm "$@"; }\n'
    script += extract_code_blocks("docs/read.md", "bash")[index]
    environment = os.environ | dict(PYTHONPATH=str(ROOT), PYTHON=sys.executable)
    return subprocess.check_output(["bash", "-ec", script], env=environment, encoding="utf-8")


@pytest.mark.slow
def test_first_commands_print_recognized_text():
    write_pdf(Path("report.pdf"), *["Total due"] * 3)
    assert run_shell_example(0).split() == [*SIGN_WORDS, *["Total", "due"] * 2]


@pytest.mark.slow
def test_lang_command_prints_russian_text(russian_letter):
    assert run_shell_example(1) == f"{RUSSIAN_TEXT}\n"


@pytest.mark.slow
def test_recognizer_command_prints_model_output():
    write_constant_recognizer("other_rec.onnx", "Достопримечательность")
    assert "Дост" in run_shell_example(2)


def test_reader_example_prints_page_text_and_words(capsys):
    exec(extract_code_blocks("docs/read.md", "python")[0], {})
    assert capsys.readouterr().out.split()[:5] == [*SIGN_WORDS, "NORTH"]


def test_unread_lines_example_retries_with_lang(russian_letter, capsys):
    exec(extract_code_blocks("docs/read.md", "python")[1], {})
    assert capsys.readouterr().out == f"{RUSSIAN_TEXT}\n"


@pytest.mark.slow
def test_mmocr_recognizer_example_prints_model_output(capsys):
    import torch

    import holotext_mm.plugin  # noqa: F401

    from mmengine import Config, init_default_scope  # isort: skip  # Import after the plugin.
    from mmocr.registry import MODELS  # isort: skip

    Path("crnn.py").write_text('_base_ = "mmocr::textrecog/crnn/crnn_mini-vgg_5e_mj.py"')
    init_default_scope("mmocr")
    model = MODELS.build(Config.fromfile("crnn.py").model)
    classifier = model.decoder.decoder[-1].embedding
    classifier.bias.data[model.decoder.dictionary.char2idx("k")] = 100  # Always predict "k".
    torch.save(dict(state_dict=model.state_dict(), meta={}), "crnn.pth")
    exec(extract_code_blocks("docs/read.md", "python")[2], {})
    assert [line for line in capsys.readouterr().out.splitlines() if line][-2:] == ["k k", "k k"]
