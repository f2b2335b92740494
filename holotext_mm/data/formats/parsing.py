"""Parsing of lines, CSV cells and XML, with errors that name the file and line."""

import re
from pathlib import Path
from xml.etree import ElementTree

from holotext_mm.errors import InputError
from holotext_mm.io.text_files import locate_errors, read_text

QUOTED_CELL_PATTERN = r'"((?:[^"]|"")*)"'

LocatedLine = tuple[str, str]  # "file:line_number", and the text of that line.


def read_lines(path: Path, encoding_errors: str = "strict") -> list[LocatedLine]:
    """Return the location and the stripped text of each non-blank line of a UTF-8 file."""
    lines = enumerate(read_text(path, encoding_errors).split("\n"), 1)
    return [(f"{path}:{number}", line.strip()) for number, line in lines if line.strip()]


def unquote_cell(cell: str, padding: str = "") -> str:
    """Return the content of a quoted CSV cell, ignoring trailing `padding` characters.

    A cell that is not quoted is returned unchanged.
    """
    match = re.fullmatch(QUOTED_CELL_PATTERN, cell.rstrip(padding))
    return match[1].replace('""', '"').strip() if match else cell


def read_xml(path: Path) -> ElementTree.Element:
    """Return the root element of an XML file, or raise InputError."""
    with locate_errors(path):
        try:
            return ElementTree.parse(path).getroot()
        except ElementTree.ParseError as error:
            raise InputError(f"{path}:{error.position[0]}: invalid XML: {error}") from error
        except LookupError as error:  # The file declares an encoding that Python does not support.
            raise ValueError(error) from error
