"""PaddleOCR's Label.txt. Each line is an image path, a tab and a JSON list of labels."""

import json
import re
from pathlib import Path
from typing import Any

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import read_lines, unquote_cell
from holotext_mm.io.text_files import locate_errors

PLACEHOLDER_TRANSCRIPTS = ("TEMPORARY", "待识别")  # PPOCRLabel's defaults for a new box.


def read_samples(path: Path) -> list[Sample]:
    """Read one sample per line."""
    samples = []
    for location, line in read_lines(path):
        with locate_errors(location):
            image_name, entries = _parse_line(line)
            sample = Sample(path, location, image_name)
            for entry in entries:
                text = entry.get("transcription")
                ignore = text == "*" or entry.get("difficult")
                transcript = None if text in PLACEHOLDER_TRANSCRIPTS else text
                sample.add_label(location, entry["points"], transcript, ignore)
        samples.append(sample)
    return samples


def _parse_line(line: str) -> tuple[str, list[Any]]:
    """Return the image path and the decoded JSON list."""
    line = "\t".join(map(unquote_cell, line.split("\t")))  # A spreadsheet quotes the cells.
    # Editors replace the tab with spaces, and file names can contain spaces and brackets.
    match = re.fullmatch(r"(.+?)\s+(\[\s*[{\]].*)", line)
    if not match:
        raise ValueError(f"expected an image, a tab and a JSON list, got {line[:80]!r}")
    try:
        return match[1], json.loads(match[2])
    except json.JSONDecodeError as error:
        column = match.start(2) + error.colno
        raise ValueError(f"invalid JSON at column {column}: {error.msg}") from error
