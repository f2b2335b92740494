"""Page structure and coordinates shared by the hOCR, ALTO and PDF writers."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from holotext_mm.recognition.results import Reading, ReadLine, ReadWord

RecognizedPage = tuple[str, int, "Reading"]  # Image path, 1-based page number, recognition result.
XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


def generate_element_ids(page_index: int) -> Iterator[str]:
    """Yield XML IDs that are unique in a document, provided that `page_index` is."""
    return (f"p{page_index}_{index}" for index in itertools.count())


def iterate_nonempty_words(line: "ReadLine") -> Iterator[tuple["ReadWord", bool]]:
    """Yield each word that has text, in the order of `line.text`, and whether a space follows."""
    for word in sorted(line.words, key=lambda word: word.span):
        if word.text:
            yield word, line.text.startswith(" ", word.span[1])


def convert_to_counterclockwise(angle: float) -> int:
    """Convert a clockwise angle in degrees to integer counterclockwise degrees in [0, 360)."""
    return round(-angle) % 360


def compute_bounds(polygon: np.ndarray) -> list[int]:
    """Return the left, top, right and bottom of an (N, 2) polygon as non-negative pixels."""
    return np.append(polygon.min(0), polygon.max(0)).round().clip(0).astype(int).tolist()
