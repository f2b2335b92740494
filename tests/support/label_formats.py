"""Helpers for the tests of the label readers."""

import json
import tempfile
from pathlib import Path

from hypothesis import settings

from holotext_mm.data.formats import READERS

QUAD = [[10, 20], [50, 20], [50, 30], [10, 30]]
QUAD_CSV = "10,20,50,20,50,30,10,30"
DETERMINISTIC_SETTINGS = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def parse_samples(label_format, contents, **options):
    """Write `contents` (bytes, a string or a JSON value) to a temporary gt_a.txt, and read it."""
    if not isinstance(contents, str | bytes):
        contents = json.dumps(contents)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "gt_a.txt")
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return READERS[label_format](path, **options)


def list_labels(sample):
    """Return (points, text, ignore) for each label of `sample`."""
    return [(label.points.round(6).tolist(), label.text, label.ignore) for label in sample.labels]
