"""NAME.json of the CHART-Infographics competitions. Task 2 labels the text blocks of a chart."""

from pathlib import Path

import numpy as np

from holotext_mm.data.formats.labels import Annotation, Sample
from holotext_mm.data.formats.polygons import parse_keyed_quad
from holotext_mm.io.text_files import locate_errors, read_json
from holotext_mm.method.geometry.polygons import compute_norms

# A block of several words is assumed to be wrapped if its height exceeds this multiple of the
# median height in its chart. Most wrapped blocks have no newline in their transcript.
MAX_HEIGHT_RATIO = 1.7


def read_samples(path: Path) -> list[Sample]:
    """Read one chart, or return no sample if it has no text labels.

    A block that spans several text lines is marked as ignored.
    """
    sample, content = Sample(path, str(path), path.stem), read_json(path)
    with locate_errors(path):
        output = (content.get("task2") or {}).get("output") or {}
        for number, block in enumerate(output.get("text_blocks") or [], 1):
            with locate_errors(location := f"{path}: text block {number}"):
                quad, text = parse_keyed_quad(block["polygon"]), block["text"]
                sample.add_label(location, quad, text, ignore="\n" in text.strip())
    if not sample.labels:
        return []
    _ignore_wrapped_blocks(sample.labels)
    return [sample]


def _ignore_wrapped_blocks(labels: list[Annotation]) -> None:
    heights = [compute_norms(np.diff(label.points[:3], axis=0)).min() for label in labels]
    max_height = MAX_HEIGHT_RATIO * np.median(heights)
    for label, height in zip(labels, heights):
        if height > max_height and " " in (label.text or ""):
            label.ignore = True
