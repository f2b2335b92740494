"""Split lines at wide gaps, where the detector may have joined adjacent cells or columns."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from holotext_mm.method.geometry.polygons import (
    interpolate_point_pairs,
    join_sides,
    measure_polygon,
)
from holotext_mm.recognition.results import ReadLine
from holotext_mm.recognition.text_decoding import compute_word_extents
from holotext_mm.redaction.lattice import SourceLine

MIN_SPLIT_GAP = 0.4  # In text heights, between word boxes.
# In a line of several words it must also exceed the median gap, which is wide in monospaced text.
MIN_MEDIAN_GAP_RATIO, MIN_GAP_COUNT = 1.3, 3


class Segment(NamedTuple):
    """A line or a part of it, with its text polygon and its text height in pixels."""

    line: ReadLine
    source: SourceLine
    polygon: np.ndarray
    height: float


def convert_line(line: ReadLine) -> Segment:
    """Return all of `line` as one segment. The source of each character is its word."""
    height = max(measure_polygon(line.polygon)[1], 1)
    return Segment(line, _build_source_line(line, 0, len(line.text)), line.polygon, height)


def split_line(line: ReadLine) -> Iterator[Segment]:
    """Yield the segments between the wide gaps of `line`, in reading order."""
    length, height = measure_polygon(line.polygon)
    height = max(height, 1)
    cuts = []  # The index of a space, and the start and end of its gap as fractions of the line.
    spans = [word.span for word in line.words if word.text]
    if len(spans) > 1 and spans == sorted(spans):
        extents = compute_word_extents(line)
        gaps, min_gap = extents[1:, 0] - extents[:-1, 1], MIN_SPLIT_GAP * height
        if len(gaps) >= MIN_GAP_COUNT:
            min_gap = max(min_gap, MIN_MEDIAN_GAP_RATIO * np.median(gaps))
        for (before, after), start, end in zip(pairwise(line.words), extents[:, 1], extents[1:, 0]):
            has_space = before.text and after.text and after.span[0] == before.span[1] + 1
            if has_space and end - start > min_gap:
                cuts.append((before.span[1], start / length, end / length))
    for first, last in pairwise([(-1, 0, 0), *cuts, (len(line.text), 1, 1)]):
        polygon = line.polygon
        if cuts:
            polygon = join_sides(*interpolate_point_pairs(polygon, np.array([first[2], last[1]])))
        yield Segment(line, _build_source_line(line, first[0] + 1, last[0]), polygon, height)


def _build_source_line(line: ReadLine, start: int, end: int) -> SourceLine:
    text_sources: list[object] = [None] * len(line.text)
    word_starts: list[int] = []
    for word in line.words:
        text_sources[slice(*word.span)] = [word] * (word.span[1] - word.span[0])
        word_starts += range(*word.span) if word.is_comb else word.span[:1]
    omitted_spaces = frozenset(
        index - start
        for index in word_starts
        if start < index < end and line.text[index - 1] != " "
    )
    section = slice(start, end)
    return SourceLine(
        line.text[section], text_sources[section], line.alternatives[section], omitted_spaces
    )
