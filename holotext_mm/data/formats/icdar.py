"""ICDAR text files: gt_NAME.txt or NAME.txt for the image NAME, with one label per line.

2015: x1,y1,x2,y2,x3,y3,x4,y4,transcript
2013: left, top, right, bottom, "transcript"
"""

import re
from pathlib import Path

from holotext_mm.data.formats import table
from holotext_mm.data.formats.icdar_rows import (
    parse_box_transcript,
    parse_polygon_transcripts,
    parse_row,
    read_label_lines,
)
from holotext_mm.data.formats.labels import IGNORED_TRANSCRIPT, Sample
from holotext_mm.data.formats.polygons import compute_bounding_quad
from holotext_mm.io.text_files import locate_errors

BOX_REMAINDER_PATTERN = r'(".*")?[,;]*'  # An optional quoted transcript, then padding.
GROUPED_NUMBER_PATTERN = r"\d{1,3}(,\d{3}){3,4}"  # A transcript such as 36,000,000,000.


def read_samples(
    path: Path,
    polygons: bool = False,
    literal: bool = False,
    ignored_transcript: str = IGNORED_TRANSCRIPT,
    encoding_errors: str = "strict",
) -> list[Sample]:
    """Read the labels of one image.

    Args:
        path: The label file.
        polygons: Treat every leading pair of numbers as a point, not only the first four.
        literal: Treat all commas and quotes after the coordinates as text, as they are in a
            benchmark's original files.
        ignored_transcript: The transcript that marks ignored text.
        encoding_errors: Python's error handler for bytes that are not UTF-8.
    """
    sample = Sample(path, str(path), re.sub(r"(?i)^gt_", "", path.stem))
    lines = read_label_lines(path, encoding_errors)
    if header := table.find_header(lines):
        table.add_rows(sample, lines, header)
        return [sample]

    min_points, max_points = (3, None) if polygons else (4, 4)
    parsed_rows = [parse_row(line, min_points, max_points) for _, line in lines]
    # In a file that has polygons, a line of four numbers is malformed, not a box.
    has_polygons = any(parsed_rows)
    if not has_polygons:
        parsed_rows = [parse_row(line, min_points=2, max_points=2) for _, line in lines]
    rows = []
    for (location, line), row in zip(lines, parsed_rows):
        with locate_errors(location):
            if not row or not (has_polygons or re.fullmatch(BOX_REMAINDER_PATTERN, row.remainder)):
                raise ValueError(
                    f"expected x1,y1,x2,y2,x3,y3,x4,y4,transcript, got {line[:80]!r}. "
                    "Other columns need a header row, such as left,top,right,bottom,text"
                )
            rows.append(row)

    if not has_polygons:
        texts = [parse_box_transcript(row) for row in rows]
    elif literal:
        texts = [row.remainder for row in rows]
    else:
        texts = parse_polygon_transcripts(rows)
    for (location, _), row, text in zip(lines, rows, texts):
        with locate_errors(location):
            points = row.coordinates if has_polygons else compute_bounding_quad(row.coordinates)
            last_cell = text.strip('",;').split(",")[-1]
            sample.add_label(location, points, text, ignore=last_cell == ignored_transcript)
    return [sample]


def find_ambiguous_line(path: Path) -> str | None:
    """Return the location of the first quad that could also be a polygon of six or more points."""
    lines = read_label_lines(path)
    if table.find_header(lines):
        return None
    for location, line in lines:
        row = parse_row(line, min_points=4, max_points=4)
        remainder = row.remainder.rstrip(",") if row else ""
        has_more_points = parse_row(remainder, min_points=2, max_points=None) is not None
        if has_more_points and not re.fullmatch(GROUPED_NUMBER_PATTERN, remainder):
            return location
    return None
