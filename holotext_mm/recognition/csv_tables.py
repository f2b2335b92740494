"""Write recognized tables as CSV in which no text is a spreadsheet formula."""

import csv
import io
import re
import unicodedata
from typing import TYPE_CHECKING

from holotext_mm.recognition.plain_text import TableTexts, iterate_sections

if TYPE_CHECKING:
    from holotext_mm.recognition.results import Reading

FORMULA_START_PATTERN = re.compile(r"""[\s"]*[-+=@]""")
MINUS_SIGNS = "\u2212\u2013"  # Typographic minus and en dash, which spreadsheets do not parse.
SIGNED_AMOUNT_PATTERN = re.compile(
    rf"[-+{MINUS_SIGNS}] ?[$€£¥₹]? ?[.,]?\d+(?:[.,'’]\d+| \d{{3}})*(?: ?[%$€£¥₹])?", re.ASCII
)


def format_csv(reading: "Reading") -> str:
    """Return the tables of a page, separated by empty lines, or "" if it has none."""
    sections = iterate_sections(reading)
    return "\n".join(format_csv_rows(section) for section in sections if isinstance(section, list))


def format_csv_rows(rows: TableTexts) -> str:
    """Return one CSV record per row, with formulas escaped."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_escape_cell, row) for row in rows)
    return buffer.getvalue()


def _escape_cell(text: str) -> str:
    # In many locales a spreadsheet splits records at semicolons, so each part can start a cell.
    return ";".join(map(_escape_formula, text.split(";")))


def _escape_formula(text: str) -> str:
    """Prepend an apostrophe if a spreadsheet would evaluate `text`, except for a number."""
    if SIGNED_AMOUNT_PATTERN.fullmatch(text.strip()):
        return re.sub(f"[{MINUS_SIGNS}]", "-", text)
    # NFKC converts the full-width signs, which East Asian versions of Excel also evaluate.
    is_formula = text != "-" and FORMULA_START_PATTERN.match(unicodedata.normalize("NFKC", text))
    return f"'{text}" if is_formula else text
