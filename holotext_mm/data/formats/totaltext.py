"""Total-Text's poly_gt_NAME.txt, in which a record can span several lines.

x: [[1 9 9 1]], y: [[2 2 6 6]], ornt: [u'h'], transcriptions: [u'word']
"""

import re
from pathlib import Path

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import LocatedLine, read_lines
from holotext_mm.io.text_files import locate_errors

RECORD_PATTERN = re.compile(
    r"x: *\[\[(?P<x>.*?)\]\], *y: *\[\[(?P<y>.*?)\]\], *ornt: *\[.*?\], *"
    r"transcriptions: *\[(?P<text>.*)\]"
)


def read_samples(path: Path) -> list[Sample]:
    """Read the words of one image. A transcript that is "#" or empty marks ignored text."""
    sample = Sample(path, str(path), path.stem.removeprefix("poly_gt_"))
    for location, record in _read_records(path):
        with locate_errors(location):
            match = RECORD_PATTERN.fullmatch(record)
            if not match or len(match["x"].split()) != len(match["y"].split()):
                raise ValueError(f"expected x, y, ornt and transcriptions, got {record[:80]!r}")
            points = list(zip(match["x"].split(), match["y"].split()))
            # The transcript is a Python 2 repr, such as u'caf\xe9'.
            escaped_text = match["text"].removeprefix("u")[1:-1]
            text = escaped_text.encode("ascii", "backslashreplace").decode("unicode_escape")
            sample.add_label(location, points, text, ignore=escaped_text in ("#", ""))
    return [sample]


def _read_records(path: Path) -> list[LocatedLine]:
    """Join continuation lines, and return each record with the location of its first line."""
    records: list[LocatedLine] = []
    for location, line in read_lines(path):
        if line.startswith("x:") or not records:
            records.append((location, line))
        else:
            first_location, record = records[-1]
            records[-1] = first_location, f"{record} {line}"
    return records
