"""The examples of docs/layout.md, run unmodified."""

import pytest
from PIL import Image

from tests.support.doc_shell import extract_code_blocks
from tests.support.signs import draw_sign

ROWS = [["Item", "Price"], ["Bread", "2.50"], ["Tea", ""], ["Lemons", "4.75"]]


@pytest.mark.slow
def test_examples_print_table_rows_and_right_to_left_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    texts = [
        (30 + 220 * column, 20 + 44 * row, text)
        for row, cells in enumerate(ROWS)
        for column, text in enumerate(cells)
        if text
    ]
    Image.fromarray(draw_sign(texts, (384, 224), 24)[0]).save("invoice.png")
    for example in extract_code_blocks("docs/layout.md", "python"):
        exec(example, {})
    assert capsys.readouterr().out.splitlines() == [*map(str, ROWS), "True [1, 0, 3, 2, 4, 6, 5]"]
