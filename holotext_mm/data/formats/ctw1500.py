"""SCUT-CTW1500: text lines as polygons of 14 points, in the three formats of its releases.

Training XML: a `box` element per line, with a `label` and 28 coordinates in `segs`.
Test text file: 28 coordinates, then ####transcript. 0001001.txt labels the image 1001.
First release: left,top,right,bottom, then 28 offsets from (left, top). It has no transcripts.
"""

from pathlib import Path

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import read_lines, read_xml
from holotext_mm.data.formats.polygons import parse_point_string
from holotext_mm.io.text_files import locate_errors

POINT_COUNT = 14
TRANSCRIPT_SEPARATOR = ",####"


def read_samples(path: Path) -> list[Sample]:
    """Read the text lines of one image."""
    sample = Sample(path, str(path), path.stem.lstrip("0").zfill(4))
    if path.suffix.lower() == ".xml":
        for number, box in enumerate(read_xml(path).iter("box"), 1):
            location = f"{path}: box {number}"
            _add_text_line(sample, location, box.findtext("segs", ""), box.findtext("label"))
    else:
        for location, line in read_lines(path):
            coordinates, _, text = line.partition(TRANSCRIPT_SEPARATOR)
            _add_text_line(sample, location, coordinates, text)
    return [sample]


def _add_text_line(sample: Sample, location: str, coordinates: str, text: str | None) -> None:
    with locate_errors(location):
        points = parse_point_string(coordinates)
        if len(points) == POINT_COUNT + 2:
            points = points[0] + points[2:]
        if len(points) != POINT_COUNT:
            raise ValueError(f"expected 28 or 32 coordinates, got {points.size}")
        sample.add_label(location, points, text)
