"""Write recognition results as GitHub Flavored Markdown."""

import re
from typing import TYPE_CHECKING

from holotext_mm.recognition.plain_text import Paragraph, TableTexts, iterate_sections, unwrap_text

if TYPE_CHECKING:
    from holotext_mm.recognition.results import Reading

BULLET_PATTERN = re.compile(r"\A[•◦‣▪■●○] +")
# `&` and `<` become entities, because not every renderer accepts a backslash before them.
ENTITY_START_PATTERN = re.compile(r"&(?=#?\w+;)")
INLINE_MARKUP_PATTERN = re.compile(
    r"""[\\`*\[\]|~]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore between letters or digits is not emphasis.
    | \#$                         # It would close a heading.
    """,
    re.VERBOSE | re.MULTILINE,
)
# Matches where a backslash stops a line from being a heading, quotation, list item, rule or table.
BLOCK_MARKUP_PATTERN = re.compile(r"^(?:(?=[-+=:>#])|\d+(?=[.)](?:\s|$)))", re.MULTILINE)


def format_markdown(reading: "Reading") -> str:
    """Return the headings, paragraphs and tables of a page. Each line ends with a newline."""
    return "\n".join(
        (_format_table(section) if isinstance(section, list) else _format_paragraph(section)) + "\n"
        for section in iterate_sections(reading)
    )


def escape_inline_markup(text: str) -> str:
    """Escape `text` so that it renders literally in a heading or a table cell."""
    text = INLINE_MARKUP_PATTERN.sub(r"\\\g<0>", text)
    if text.count("$") > 1:  # GitHub renders the text between two dollar signs as a formula.
        text = text.replace("$", r"\$")
    return ENTITY_START_PATTERN.sub("&amp;", text).replace("<", "&lt;")


def _format_paragraph(paragraph: Paragraph) -> str:
    """Format a heading, a bulleted item or a paragraph.

    An item number is escaped like any other text, because a renderer would renumber the list.
    """
    if paragraph.is_heading:
        return "## " + escape_inline_markup(unwrap_text(paragraph.text).strip())
    text = "\n".join(filter(None, map(str.strip, paragraph.text.split("\n"))))
    text, bullet_count = BULLET_PATTERN.subn("", text)
    text = BLOCK_MARKUP_PATTERN.sub(r"\g<0>\\", escape_inline_markup(text))
    return "- " + text.replace("\n", "\n  ") if bullet_count else text


def _format_table(rows: TableTexts) -> str:
    """Format a pipe table. The syntax requires a header, which is the first row."""
    header, *body = ([escape_inline_markup(text) for text in row] for row in rows)
    delimiter_row = ["---"] * len(header)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, delimiter_row, *body])
