"""Rows and transcripts of ICDAR text files, including files that a spreadsheet has saved."""

import re
from pathlib import Path
from typing import NamedTuple

from holotext_mm.data.formats.labels import IGNORED_TRANSCRIPT
from holotext_mm.data.formats.parsing import (
    QUOTED_CELL_PATTERN,
    LocatedLine,
    read_lines,
    unquote_cell,
)
from holotext_mm.errors import InputError

NUMBER_PATTERN = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
SEPARATOR_PATTERNS = {",": r"\s*,\s*", ";": r"\s*;\s*", "\t": r"\s+"}
# An empty row, Excel's "sep=" directive, or a comment.
NON_LABEL_LINE_PATTERN = r'[,;"\s]*|sep=.?|# .*'
# Before the transcript, ICDAR MLT has a script column and RCTW has a "difficult" column.
SCRIPT_COLUMN_PATTERN = (
    r"(Arabic|Latin|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None),(.*)"
)
DIFFICULT_COLUMN_PATTERN = r'([01]),"(.*)"'


class Row(NamedTuple):
    """A line, split into its leading coordinates and the text after them."""

    line: str
    coordinates: list[str]
    separator: str
    remainder: str


def parse_row(line: str, min_points: int, max_points: int | None) -> Row | None:
    """Split `line` after its leading x, y pairs.

    Args:
        line: One line of a label file.
        min_points: Number of pairs that the line must start with.
        max_points: Largest number of pairs to consume, or None for no limit.

    Returns:
        The row, or None if the line starts with fewer than `min_points` pairs.
    """
    cell = rf'(?:{NUMBER_PATTERN}|"{NUMBER_PATTERN}")'
    quantifier = f"{{{min_points},{max_points or ''}}}"
    # A line has one separator. Otherwise decimal commas between semicolons would split numbers.
    for separator, separator_pattern in SEPARATOR_PATTERNS.items():
        point = rf"{cell}{separator_pattern}{cell}(?:{separator_pattern}|$)"
        if match := re.fullmatch(rf"((?:{point}){quantifier})(.*)", line):
            return Row(line, re.findall(NUMBER_PATTERN, match[1]), separator, match[2])
    return None


def read_label_lines(path: Path, encoding_errors: str = "strict") -> list[LocatedLine]:
    """Read lines without spreadsheet artifacts: quoted rows, empty rows and decimal commas."""
    lines = []
    for location, raw_line in read_lines(path, encoding_errors):
        line = unquote_cell(raw_line, padding=",;")
        if not re.fullmatch(NON_LABEL_LINE_PATTERN, line):
            lines.append((location, line))
    coordinate_cells = [cell for _, line in lines for cell in line.split(";")[:-1][:8]]
    _check_thousands_separators(coordinate_cells, lines)
    # Between semicolons, 10,5 is a decimal number, unless every cell could also be a point x,y.
    if any(re.fullmatch(r"-?\d+", cell) for cell in coordinate_cells):
        leading_numbers = r"^(-?\d+(,\d+)?(;|$)){4,}"
        return [
            (location, re.sub(leading_numbers, _replace_decimal_commas, line))
            for location, line in lines
        ]
    return lines


def _check_thousands_separators(cells: list[str], lines: list[LocatedLine]) -> None:
    """Raise InputError if every period in `cells` could be a thousands separator, as in 1.150."""
    cells_with_period = [cell for cell in cells if re.fullmatch(r"\d+\.\d+", cell)]
    if cells_with_period and all(re.fullmatch(r"[1-9]\.\d{3}", cell) for cell in cells_with_period):
        example = cells_with_period[0]
        location = next(location for location, line in lines if example in line)
        raise InputError(
            f"{location}: {example} may be thousands or a decimal; remove thousands separators"
        )


def _replace_decimal_commas(numbers: re.Match[str]) -> str:
    cells = numbers[0].split(";")
    # Coordinates come in pairs, so an unpaired last number is the transcript.
    coordinate_count = sum(map(bool, cells)) // 2 * 2
    coordinates = [cell.replace(",", ".") for cell in cells[:coordinate_count]]
    return ";".join(coordinates + cells[coordinate_count:])


def parse_polygon_transcripts(rows: list[Row]) -> list[str]:
    """Return the transcript of each row of a file, without padding, quoting or extra columns."""
    return _drop_extra_column(_unquote_transcripts(rows, _strip_padding(rows)))


def _strip_padding(rows: list[Row]) -> list[str]:
    """Return the remainders without trailing empty cells.

    A word can end in a comma, so padding is recognizable only from the entire file.
    """
    separator_counts = {
        re.sub(QUOTED_CELL_PATTERN, "", row.line).count(row.separator) for row in rows
    }
    if len(separator_counts) == 1:
        return [row.remainder.rstrip(row.separator + " ") for row in rows]
    if all(row.line.endswith(row.separator) for row in rows):
        return [row.remainder[:-1] for row in rows]
    return [row.remainder for row in rows]


def _unquote_transcripts(rows: list[Row], cells: list[str]) -> list[str]:
    """Remove the quotes that a CSV writer added, and keep those that belong to the text.

    ICDAR itself has no quoting. A CSV writer quotes either all text or the cells that need it.
    """
    texts = [unquote_cell(cell, row.separator) for cell, row in zip(cells, rows)]
    is_all_text_quoted = all(
        cell != text or re.fullmatch(f"({NUMBER_PATTERN})?", cell)
        for cell, text in zip(cells, texts)
    )
    if is_all_text_quoted:
        return texts
    return [
        text if row.separator in text or '"' in text or text == IGNORED_TRANSCRIPT else cell
        for row, cell, text in zip(rows, cells, texts)
    ]


def _drop_extra_column(texts: list[str]) -> list[str]:
    """Remove a script or "difficult" column that every row has. Difficult text becomes ignored."""
    for pattern in (SCRIPT_COLUMN_PATTERN, DIFFICULT_COLUMN_PATTERN):
        matches = [match for text in texts if (match := re.fullmatch(pattern, text))]
        if len(matches) == len(texts):
            return [IGNORED_TRANSCRIPT if match[1] == "1" else match[2] for match in matches]
    return texts


def parse_box_transcript(row: Row) -> str:
    r"""Return an ICDAR 2013 transcript, which is always quoted and escapes a quote as \"."""
    cell = row.remainder.rstrip(",;")
    # A spreadsheet treats quotes after a space as text, and quotes the cell a second time.
    if re.fullmatch(r'" +"".*"""', cell):
        cell = unquote_cell(cell)
    if re.fullmatch(QUOTED_CELL_PATTERN, cell):
        return unquote_cell(cell)
    return cell[1:-1].replace(r"\"", '"')
