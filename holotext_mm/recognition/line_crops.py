"""Cropping of detected lines for a line recognizer, and reassembly of its output."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import (
    interpolate_point_pairs,
    join_sides,
    measure_polygon,
    reverse_polygon,
)
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.text_decoding import (
    LineGlyphs,
    assign_glyphs_to_words,
    compute_word_extents,
    needs_space,
)
from holotext_mm.runtime.instances import Instance, Line, Word
from holotext_mm.visualization.crops import rectify_text

# Maps crops and the detector's character count of each to the glyphs of each.
CropRecognizer = Callable[[Sequence[np.ndarray], Sequence[int]], list[list[Glyph]]]
InstanceType = TypeVar("InstanceType", bound=Instance)

CROP_MARGIN = 0.1  # Around a line crop, in text heights.
MAX_SEGMENT_LENGTH = 60  # In text heights. A longer line is recognized in segments.


class Segment(NamedTuple):
    """A part of a line that is recognized in one call.

    Attributes:
        crop: The upright (h, w, 3) RGB image.
        start, end: The positions of the crop's left and right edges, in pixels along the line.
        char_count: The number of detected characters in it.
        is_comb: Whether it is one word of comb boxes, which contains no space.
    """

    crop: np.ndarray
    start: float
    end: float
    char_count: int
    is_comb: bool = False


def recognize_lines(
    recognizer: CropRecognizer,
    image: np.ndarray,
    lines: Sequence[Line],
) -> list[LineGlyphs]:
    """Recognize `lines` of `image` in one call of `recognizer`."""
    line_segments = [list(crop_line_segments(image, line)) for line in lines]
    segments = list(itertools.chain.from_iterable(line_segments))
    if not segments:
        return []
    crops, char_counts = (
        [entry.crop for entry in segments],
        [entry.char_count for entry in segments],
    )
    predictions = iter(recognizer(crops, char_counts))
    return [
        assign_glyphs_to_words(line, _join_segments(segments, predictions))
        for line, segments in zip(lines, line_segments)
    ]


def _join_segments(segments: Sequence[Segment], predictions: Iterator[list[Glyph]]) -> list[Glyph]:
    """Consume one prediction per segment, and return glyphs with positions along the line."""
    line_glyphs: list[Glyph] = []
    for segment, glyphs in zip(segments, predictions):
        for index, glyph in enumerate(glyphs):
            follows_space = glyph.follows_space and not segment.is_comb
            if index == 0:
                follows_space = bool(line_glyphs) and needs_space(line_glyphs[-1], glyph)
            position = segment.start + glyph.position * (segment.end - segment.start)
            line_glyphs.append(glyph._replace(position=position, follows_space=follows_space))
    return line_glyphs


def crop_line_segments(image: np.ndarray, line: Line) -> Iterator[Segment]:
    """Yield the segments of `line`: its words if one is a comb, or else parts of bounded length."""
    if any(word.is_comb for word in line.words):
        for word, (start, end) in zip(line.words, compute_word_extents(line)):
            yield Segment(_crop_word(image, word), start, end, len(word.chars), word.is_comb)
        return
    crop = rectify_text(image, line.polygon, CROP_MARGIN)
    length, height = measure_polygon(line.polygon)
    padding = (crop.shape[1] - length) / 2
    cut_columns = {0, crop.shape[1]}
    segment_count = int(length / height / MAX_SEGMENT_LENGTH) + 1
    if segment_count > 1 and len(line.words) > 1:
        extents = compute_word_extents(line)
        gap_starts, gap_ends = extents[:-1, 1], extents[1:, 0]
        for ideal_cut in np.arange(1, segment_count) * length / segment_count:
            distance_penalty = np.abs(gap_starts - ideal_cut) / MAX_SEGMENT_LENGTH
            gap_index = np.argmax(gap_ends - gap_starts - distance_penalty)
            cut_columns.add(round(padding + (gap_starts[gap_index] + gap_ends[gap_index]) / 2))
    for left, right in itertools.pairwise(sorted(cut_columns)):
        char_count = round(len(line.chars) * (right - left) / crop.shape[1])
        yield Segment(crop[:, left:right], left - padding, right - padding, char_count)


def _crop_word(image: np.ndarray, word: Word) -> np.ndarray:
    """Return the crop of `word`. That of a comb word is its characters without the box borders."""
    if not (word.is_comb and word.chars):
        return rectify_text(image, word.polygon, CROP_MARGIN)
    crops = [rectify_text(image, char.polygon, 0) for char in word.chars]
    height = max(len(crop) for crop in crops)
    crops = [cv2.resize(crop, (crop.shape[1], height)) for crop in crops]
    row = np.hstack(crops)
    background = np.median(row, (0, 1)).tolist()
    return cv2.copyMakeBorder(
        row, *[round(CROP_MARGIN * height)] * 4, cv2.BORDER_CONSTANT, value=background
    )


def isolate_words(line: Line, start: int, end: int) -> Line:
    """Return the part of `line` that spans `line.words[start:end]`."""
    extents = compute_word_extents(line)[start:end] / measure_polygon(line.polygon)[0]
    fractions = np.linspace(extents.min(), extents.max(), len(line.polygon) // 2)
    polygon = join_sides(*interpolate_point_pairs(line.polygon, fractions))
    return replace(line, polygon=polygon, words=line.words[start:end])


def isolate_word(line: Line, word_index: int) -> Line:
    """Return a line that consists of one word of `line`."""
    word = line.words[word_index]
    return replace(line, polygon=word.polygon, words=[word])


def reverse_line(line: Line) -> Line:
    """Return a copy of `line` whose polygons, words and characters run the opposite way."""

    def reverse_instance(instance: InstanceType) -> InstanceType:
        return replace(instance, polygon=reverse_polygon(instance.polygon))

    words = [
        replace(reverse_instance(word), chars=[reverse_instance(char) for char in word.chars[::-1]])
        for word in line.words[::-1]
    ]
    return replace(reverse_instance(line), words=words)
