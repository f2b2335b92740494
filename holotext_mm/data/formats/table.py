"""CSV label files whose header row names the columns."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import LocatedLine
from holotext_mm.data.formats.polygons import (
    compute_bounding_quad,
    convert_xywh_to_quad,
    parse_points,
)
from holotext_mm.io.text_files import locate_errors

XYXY_COLUMNS = ("left top right bottom", "xmin ymin xmax ymax")
XYWH_COLUMNS = ("x y w h", "x y width height", "left top width height")
TRANSCRIPT_COLUMNS = ("text", "transcript", "transcription", "word", "label")
MAX_LINES_BEFORE_HEADER = 10


class TableHeader(NamedTuple):
    """A header row. Column names are lowercase, without spaces or punctuation."""

    line_index: int
    separator: str
    column_names: list[str]


def find_header(lines: Sequence[LocatedLine]) -> TableHeader | None:
    """Return the first row that names coordinate columns, if one precedes the data rows."""
    for index, (_, line) in enumerate(lines[: MAX_LINES_BEFORE_HEADER + 1]):
        is_data_row = len(re.findall(r"[,;\s]\"?-?\d", line)) >= 3
        if is_data_row:
            break
        for separator in ",;\t":
            column_names = [re.sub(r"[\W_]", "", cell).lower() for cell in line.split(separator)]
            if _find_coordinate_columns(column_names):
                return TableHeader(index, separator, column_names)
    return None


def add_rows(sample: Sample, lines: Sequence[LocatedLine], header: TableHeader) -> None:
    """Add one label to `sample` for each line below `header`."""
    column_names = header.column_names
    coordinate_columns = _find_coordinate_columns(column_names)
    transcript_column = next((name for name in TRANSCRIPT_COLUMNS if name in column_names), "text")
    for location, line in lines[header.line_index + 1 :]:
        with locate_errors(location):
            cells = _split_cells(line, header.separator)
            if any(cells[len(column_names) :]):
                raise ValueError("more cells than the header has; quote a transcript with commas")
            row = dict(zip(column_names, cells))
            coordinates = [row[name] for name in coordinate_columns]
            if header.separator == ";":  # Used by locales whose decimal separator is a comma.
                coordinates = [value.replace(",", ".") for value in coordinates]
            polygon = _parse_polygon(coordinate_columns, coordinates)
            sample.add_label(location, polygon, row.get(transcript_column))


def _split_cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(error) from error


def _find_coordinate_columns(column_names: list[str]) -> list[str]:
    """Return the names of the coordinate columns in x, y order, or [] if there are none."""
    point_numbers = [number for number in range(len(column_names)) if f"x{number}" in column_names]
    point_columns = [f"{axis}{number}" for number in point_numbers for axis in "xy"]
    for columns in (point_columns, *map(str.split, XYXY_COLUMNS + XYWH_COLUMNS)):
        if len(columns) >= 4 and set(columns) <= set(column_names):
            return columns
    return []


def _parse_polygon(columns: list[str], coordinates: list[str]) -> np.ndarray:
    if " ".join(columns) in XYWH_COLUMNS:
        return convert_xywh_to_quad(coordinates)
    if len(coordinates) == 4:
        return compute_bounding_quad(coordinates)
    return parse_points(coordinates)
