"""The matches on one page: from the characters that matched to the areas to cover."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import shapely

from holotext_mm.io.text_layer import TextLayer
from holotext_mm.method.geometry.polygons import (
    build_shapes,
    compute_unit_vectors,
    get_end_quads,
    interpolate_point_pairs,
    join_sides,
    measure_polygon,
)
from holotext_mm.recognition.results import Reading, ReadLine, ReadWord
from holotext_mm.recognition.text_decoding import compute_word_extents
from holotext_mm.redaction.flows import (
    LayerCharacter,
    PageFlows,
    build_layer_flow,
    list_split_line_flows,
)
from holotext_mm.redaction.lattice import Flow
from holotext_mm.redaction.masks import RedactionAreas, rasterize_polygons
from holotext_mm.redaction.segments import convert_line

TextSource = ReadWord | LayerCharacter
# In text heights.
MATCH_PADDING = 0.15  # Around a matching word. Its neighbors must stay legible.
LINE_END_PADDING = 0.55  # Beyond the end of a line, where the detector may have missed a character.
# A word counts as covered if its center line is covered at any of these fractions of its length.
COVERAGE_SAMPLES = np.linspace(0.2, 0.8, 7)


class Match(NamedTuple):
    """One match, or its part on one page.

    Attributes:
        pattern: The regular expression, or the name of the preset.
        text: The normalized text that matched.
        box: The left, top, right and bottom of its words, in pixels.
    """

    pattern: str
    text: str
    box: tuple[int, int, int, int]


class _Hit(NamedTuple):
    pattern: str
    text: str
    text_sources: set[TextSource]


class PageMatches:
    """Collects the matches in every version of one page's text.

    Args:
        readings: The readings of the page. The first is the most accurate one.
        layer: The page's own text layer, or None.
    """

    def __init__(self, readings: list[Reading], layer: TextLayer | None) -> None:
        self.reading = readings[0]
        self._readings = readings
        self.page_flows = [
            PageFlows(reading, [convert_line(line) for line in reading.lines if line.text])
            for reading in readings
        ]
        self._layer_flows = [build_layer_flow(layer)] if layer else []
        self._lines: dict[Hashable, ReadLine] = {
            word: line for reading in readings for line in reading.lines for word in line.words
        }
        self._word_shapes = shapely.STRtree(build_shapes([w.polygon for w in self.reading.words]))
        self._word_centers = shapely.STRtree(shapely.centroid(self._word_shapes.geometries))
        self._layer_characters = {
            text_source
            for flow in self._layer_flows
            for _, line in flow
            for text_source in line.text_sources
        } - {None}
        self._hits: list[_Hit] = []

    def list_flows(self) -> list[Flow]:
        """Return every flow within the page."""
        flows = [flow for page_flows in self.page_flows for flow in page_flows.list_flows()]
        flows += [flow for reading in self._readings for flow in list_split_line_flows(reading)]
        return flows + self._layer_flows

    def add_match(self, pattern: str, text: str, text_sources: Iterable[TextSource | None]) -> None:
        """Record a match with those of its `text_sources` that are on this page."""
        selected = {
            text_source
            for text_source in text_sources
            if text_source and (text_source in self._lines or text_source in self._layer_characters)
        }
        if selected:
            self._hits.append(_Hit(pattern, text, selected | self._find_same_words(selected)))

    def list_matches(self) -> list[Match]:
        """Return the matches from top to bottom. Those of one pattern that share a word merge."""
        latest_hits: dict[tuple[str, TextSource], int] = {}
        merged: dict[int, _Hit] = {}
        for index, hit in enumerate(self._hits):
            keys = ((hit.pattern, text_source) for text_source in hit.text_sources)
            indices = sorted({latest_hits[key] for key in keys if key in latest_hits})
            group = [*map(merged.pop, indices), hit]
            text = max((member.text for member in group), key=len)
            merged[index] = _Hit(hit.pattern, text, set().union(*(m.text_sources for m in group)))
            latest_hits.update(
                {(hit.pattern, text_source): index for text_source in merged[index].text_sources}
            )
        matches = [Match(hit.pattern, hit.text, self._compute_box(hit)) for hit in merged.values()]
        return sorted(matches, key=lambda match: (match.box[1], match.box[0], match.pattern))

    def build_areas(self) -> RedactionAreas:
        """Return the areas of all matches."""
        text_sources = {text_source for hit in self._hits for text_source in hit.text_sources}
        for line in self.reading.lines:
            text_sources.update(_find_adjacent_empty_words(line, text_sources))
        polygons, heights = [], []
        for text_source in sorted(
            text_sources, key=lambda text_source: text_source.polygon.tolist()
        ):
            source_polygons = self._list_polygons(text_source)
            polygons += source_polygons
            heights += [measure_polygon(source_polygons[-1])[1]] * len(source_polygons)
        shape = self.reading.image.shape[:2]
        others = [
            word.polygon for word in self.reading.words if word.text and word not in text_sources
        ]
        protected_mask = rasterize_polygons(others, 0, shape) & ~rasterize_polygons(
            polygons, 0, shape
        )
        line_ends = [
            end for line in self.reading.lines for end in _extend_line_ends(line, text_sources)
        ]
        heights += [float(np.linalg.norm(quad[1] - quad[0])) for quad in line_ends]
        mask = rasterize_polygons(polygons + line_ends, MATCH_PADDING * np.array(heights), shape)
        return RedactionAreas(mask & ~protected_mask, polygons, protected_mask)

    def list_remaining_words(self, mask: np.ndarray) -> list[ReadWord]:
        """Return the words that neither matched nor lie under `mask`, in reading order."""
        text_sources = {text_source for hit in self._hits for text_source in hit.text_sources}

        def is_covered(word: ReadWord) -> bool:
            points = np.mean(interpolate_point_pairs(word.polygon, COVERAGE_SAMPLES), 0)
            columns, rows = points.clip(0, np.subtract(mask.shape[::-1], 1)).astype(int).T
            return word in text_sources or bool(mask[rows, columns].any())

        return [word for word in self.reading.words if word.text and not is_covered(word)]

    def _find_same_words(self, text_sources: set[TextSource]) -> set[ReadWord]:
        """Return the words of `reading` at the position of `text_sources` from another version."""
        polygons = [
            text_source.polygon
            for text_source in text_sources
            if not self._is_in_reading(text_source)
        ]
        if not polygons:
            return set()
        shapes = build_shapes(polygons)
        _, containing = self._word_shapes.query(shapely.centroid(shapes), "intersects")
        _, contained = self._word_centers.query(shapes, "intersects")
        return {self.reading.words[index] for index in (*containing, *contained)}

    def _is_in_reading(self, text_source: TextSource) -> bool:
        if not isinstance(text_source, ReadWord):
            return False
        return (
            self._lines[text_source] in self.reading.lines[text_source.line : text_source.line + 1]
        )

    def _list_polygons(self, text_source: TextSource) -> list[np.ndarray]:
        if isinstance(text_source, ReadWord):
            return [
                text_source.polygon,
                _extend_to_neighbors(text_source, self._lines[text_source]),
            ]
        return [text_source.polygon]

    def _compute_box(self, hit: _Hit) -> tuple[int, int, int, int]:
        points = np.concatenate(
            [p for text_source in hit.text_sources for p in self._list_polygons(text_source)]
        )
        points = points.clip(0, (self.reading.width, self.reading.height))
        (left, top), (right, bottom) = np.floor(points.min(0)), np.ceil(points.max(0))
        return int(left), int(top), int(right), int(bottom)


def _find_adjacent_empty_words(line: ReadLine, text_sources: set[TextSource]) -> list[ReadWord]:
    """Return the words without text next to a match, which may hold some of its characters."""
    selected, start = [], 0
    for is_empty, group in groupby(line.words, lambda word: not word.text):
        words = list(group)
        end = start + len(words)
        follows_match = is_empty and start > 0 and line.words[start - 1] in text_sources
        precedes_match = is_empty and end < len(line.words) and line.words[end] in text_sources
        if follows_match and precedes_match:
            selected += words
        elif follows_match or precedes_match:
            selected.append(words[0 if follows_match else -1])
        start = end
    return selected


def _extend_line_ends(line: ReadLine, text_sources: set[TextSource]) -> Iterator[np.ndarray]:
    """Yield a quad beyond each end of `line` whose word is among `text_sources`, from its edge."""
    for word, corners, sign in zip(line.words[:1] + line.words[-1:], ([0, 3], [1, 2]), (-1, 1)):
        if word in text_sources:
            edge = get_end_quads([line.polygon])[0, corners]
            length = sign * LINE_END_PADDING * np.linalg.norm(edge[1] - edge[0])
            offset = length * compute_unit_vectors(np.radians(word.angle))
            yield np.concatenate([edge, edge[::-1] + offset])


def _extend_to_neighbors(word: ReadWord, line: ReadLine) -> np.ndarray:
    """Return the section of `line` from the end of the previous word to the start of the next.

    A character recognized between two word boxes is assigned to one of them, so the gaps on both
    sides of a matching word must be redacted too.
    """
    length, index = measure_polygon(line.polygon)[0], line.words.index(word)
    boundaries = np.concatenate([[0], compute_word_extents(line).ravel(), [length]])
    previous_end, next_start = boundaries[2 * index], boundaries[2 * index + 3]
    fractions = np.linspace(previous_end, next_start, 5) / length
    return join_sides(*interpolate_point_pairs(line.polygon, fractions))
