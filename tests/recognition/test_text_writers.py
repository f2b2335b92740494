"""The plain text, Markdown, CSV and JSON output of a `Reading`."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.readings import make_cells, make_reading

TABLE_ROWS = [["Item", "Q1", "Note"], ["Tea", None, "sold\nout"], [None, "-1,200.50", None]]
MARKUP_TOKENS = [
    *"\\`*_[]()<>&#|~$!-+=:.1a",
    *(
        " ",
        "\n",
        "---",
        "1. ",
        "2)",
        "&lt;",
        "&#35;",
        "<b>",
        "```",
        "[a](b)",
        "[a]: b",
        "===",
        ":-",
    ),
]
MARKUP_TEXTS = (
    st.lists(st.sampled_from(MARKUP_TOKENS), min_size=1, max_size=12)
    .map(lambda tokens: "".join(tokens).split("\n"))
    .map(lambda lines: "\n".join(" ".join(line.split()) for line in lines if line.strip()))
    .filter(bool)
)


@pytest.fixture
def reading():
    heading = "Sales", dict(role="heading")
    return make_reading(heading, "First line\nsecond line", *make_cells(TABLE_ROWS), "", "End")


def parse_markdown(markdown):
    """Return the opened block tags, and the text of each inline run, which must have no markup."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    runs = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for run in runs for child in run} <= {"text", "softbreak"}
    texts = ["".join(child.content if child.type == "text" else "\n" for child in r) for r in runs]
    return [token.tag for token in tokens if token.type != "inline" and token.nesting >= 0], texts


def test_plain_text_has_one_line_per_row_and_keeps_empty_cells(reading):
    table = "Item\tQ1\tNote\nTea\t\tsold out\n\t-1,200.50\t"
    assert reading.text == f"Sales\n\nFirst line\nsecond line\n\n{table}\n\nEnd"
    assert reading.to_text() == reading.text + "\n"


def test_markdown_has_heading_paragraphs_and_table(reading):
    assert reading.to_markdown() == (
        "## Sales\n\nFirst line\nsecond line\n\n"
        "| Item | Q1 | Note |\n| --- | --- | --- |\n| Tea |  | sold out |\n|  | -1,200.50 |  |\n"
        "\nEnd\n"
    )


def test_csv_has_only_the_tables():
    reading = make_reading(*make_cells(TABLE_ROWS), "Text", *make_cells([["a", 'b"']], 1))
    assert reading.to_csv() == 'Item,Q1,Note\nTea,,sold out\n,"-1,200.50",\n\na,"b"""\n'


@pytest.mark.parametrize("blocks", [[], [""], make_cells([["", ""]])])
def test_page_without_text_gives_empty_output(blocks):
    reading = make_reading(*blocks)
    assert reading.to_text() == reading.to_markdown() == reading.to_csv() == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Meyer-\nKoch", "Meyer-Koch"), ("a -\nb", "a - b"), ("東京\n大阪", "東京大阪")],
)
def test_wrapped_cell_is_joined_to_one_line(text, expected):
    assert make_reading(*make_cells([[text, "x"]])).text == f"{expected}\tx"


def test_list_marker_shares_a_line_with_its_item():
    marker = dict(role="list_marker")
    reading = make_reading(("•", marker), "Tea\nand milk", ("7.", marker), "Salt", ("8.", marker))
    assert reading.text == "• Tea\nand milk\n\n7. Salt\n\n8."
    assert reading.to_markdown() == "- Tea\n  and milk\n\n7\\. Salt\n\n8\\.\n"


def test_drop_cap_is_joined_to_the_next_word():
    assert make_reading("O\nnce upon\na time", has_drop_cap=True).text == "Once upon\na time"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(MARKUP_TEXTS)
def test_markdown_renders_any_text_literally(text):
    line = text.replace("\n", " ")
    reading = make_reading(text, (line, dict(role="heading")), *make_cells([[line, "x"]]))
    expected_tags = ["p", "h2", "table", "thead", "tr", "th", "th"]
    assert parse_markdown(reading.to_markdown()) == (expected_tags, [text, line, line, "x"])


def test_markdown_escapes_only_what_could_be_markup():
    text = "j_smith@example.org, AT&T #4: 3.5 - 2 > $1"
    assert make_reading(text).to_markdown() == text + "\n"
    assert make_reading("$1 or $2").to_markdown() == "\\$1 or \\$2\n"


def read_first_cell(text, delimiter=","):
    output = make_reading(*make_cells([[text, "x"]])).to_csv()
    return next(csv.reader(io.StringIO(output), delimiter=delimiter))[0]


@pytest.mark.parametrize(
    "text", ["=1+2", "+A1", "-2+3", "@SUM(A1)", "-A1", "＝1+2", "+49 30 1234", "--1", "-1e5*A1"]
)
def test_csv_prefixes_formula_with_apostrophe(text):
    assert read_first_cell(text) == f"'{text}"


@pytest.mark.parametrize(
    "text", ["-35.50", "-1,200.00", "-1 200,5", "+7", "-5%", "-$4.20", "-3,10 €", "-", "a=b", "(4)"]
)
def test_csv_keeps_amounts_and_plain_text(text):
    assert read_first_cell(text) == text


def test_csv_converts_typographic_minus():
    assert read_first_cell("\u221212.5") == "-12.5"


def test_csv_escapes_formula_after_semicolon():
    assert read_first_cell("a;=1+2; -3") == "a;'=1+2; -3"


def test_json_has_page_text_tables_and_cell_positions(reading):
    record = json.loads(json.dumps(reading.to_dict("block")))
    assert record["text"] == reading.text
    assert record["tables"][0]["rows"][1:] == [["Tea", "", "sold out"], ["", "-1,200.50", ""]]
    [cell] = (instance for instance in record["instances"] if instance["text"] == "-1,200.50")
    assert (cell["table"], cell["row"], cell["column"], cell["confidence"]) == (0, 2, 1, 0.9)


def test_json_omits_chars_on_request_and_marks_unread_lines(reading):
    reading.lines[1].is_unread = True
    assert reading.unread_lines == [reading.lines[1]]
    instances = reading.to_dict("line")["instances"]
    assert [instance.get("unread") for instance in instances[:3]] == [None, True, None]
    for instance in instances:
        del instance["chars"]
    assert reading.to_dict("line", chars=False)["instances"] == instances
