"""Write recognition results as plain text, and provide the text of table cells to other writers."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, cast

from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.text_decoding import needs_space

if TYPE_CHECKING:
    from holotext_mm.recognition.results import ReadBlock, Reading
    from holotext_mm.runtime.instances import Table

TableTexts = list[list[str]]  # The text of each cell, indexed by row and then by column.
LINE_END_HYPHEN_PATTERN = re.compile(r"\w[-\u2010]$")


class Paragraph(NamedTuple):
    """A block outside tables. The text of a list item starts with its marker."""

    text: str
    is_heading: bool = False


def format_plain_text(reading: "Reading") -> str:
    """Return the text of a page. A table has one line per row and a tab between cells."""
    return "\n\n".join(
        "\n".join("\t".join(row) for row in section) if isinstance(section, list) else section.text
        for section in iterate_sections(reading)
    )


def iterate_sections(reading: "Reading") -> Iterator[Paragraph | TableTexts]:
    """Yield the tables and the other blocks that have text, in reading order."""
    tables = iter(reading.tables)
    for table_index, blocks in itertools.groupby(reading.blocks, lambda block: block.table):
        if table_index is None:
            yield from _generate_paragraphs(blocks)
        elif any(map(any, rows := list_cell_texts(next(tables)))):
            yield rows


def _generate_paragraphs(blocks: Iterable["ReadBlock"]) -> Iterator[Paragraph]:
    markers: list[str] = []
    for block in blocks:
        texts = [*markers, block.text] if block.text else markers
        if block.role == "list_marker":
            markers = texts
        elif texts:
            yield Paragraph(" ".join(texts), block.role == "heading")
            markers = []
    if markers:
        yield Paragraph(" ".join(markers))


def list_cell_texts(table: "Table") -> TableTexts:
    """Return each cell's text as one line. A spanning cell has it in its first row and column."""
    return [
        [unwrap_text(cast("ReadBlock", cell.block).text) if cell.block else "" for cell in row]
        for row in table.rows
    ]


def unwrap_text(text: str) -> str:
    """Join the lines of `text` with spaces, except after a hyphen and in Chinese or Japanese."""
    lines = [line for line in text.split("\n") if line]
    separators = [_select_separator(*pair) for pair in itertools.pairwise(lines)]
    return "".join(line + separator for line, separator in zip(lines, [*separators, ""]))


def _select_separator(line: str, next_line: str) -> str:
    is_spaced_script = needs_space(Glyph(line, None, 0, False), Glyph(next_line, None, 0, False))
    return " " if is_spaced_script and not LINE_END_HYPHEN_PATTERN.search(line) else ""
