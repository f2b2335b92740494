"""Recognition of a page line by line, with retries for the lines that are recognized poorly."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from holotext_mm.recognition.bidi_order import is_mostly_right_to_left
from holotext_mm.recognition.languages import recognize_multilingual_lines
from holotext_mm.recognition.line_crops import (
    isolate_word,
    isolate_words,
    recognize_lines,
)
from holotext_mm.recognition.line_direction import recognize_reversed_lines
from holotext_mm.recognition.quality import (
    count_chars,
    flatten_glyphs,
    is_legible,
    is_poor,
    join_text,
)
from holotext_mm.recognition.recognizer import Glyph, LineRecognizer
from holotext_mm.recognition.results import Reading
from holotext_mm.recognition.tesseract import TesseractRecognizer
from holotext_mm.recognition.text_decoding import LineGlyphs, needs_space
from holotext_mm.recognition.unread_text import find_unread_lines, is_lost, lower_confidence
from holotext_mm.recognition.vertical_text import is_vertical_candidate, recognize_column
from holotext_mm.runtime.instances import Line
from holotext_mm.runtime.results import Result

MAX_RETRY_CHAR_RATIO = 0.7  # A poor word with more of its characters is blurred: no retry helps.


class LineLevelRecognition:
    """Recognizes entire lines, which gives the recognizer context and lets it predict spaces.

    Args:
        recognizer: The PP-OCR recognizer.
        tesseract: The recognizer for other scripts, or None.

    Attributes:
        characters: Every character that either recognizer can output.
    """

    def __init__(self, recognizer: LineRecognizer, tesseract: TesseractRecognizer | None) -> None:
        self._recognizer = recognizer
        self._tesseract = tesseract
        self.characters = recognizer.characters.union(tesseract.characters if tesseract else ())

    def recognize_crops(self, crops: Sequence[np.ndarray]) -> list[list[Glyph]]:
        """Return the PP-OCR recognizer's glyphs for each crop."""
        return self._recognizer(crops)

    def recognize_result(self, result: Result) -> Reading:
        """Recognize the lines of `result`, and correct their direction and order."""
        _, page_glyphs, reversed_indices, unread_indices = self._recognize_glyphs(result)
        return build_reading(result, page_glyphs, reversed_indices, unread_indices)

    def list_readings(self, result: Result) -> list[Reading]:
        """Return `recognize_result(result)`, and with Tesseract each recognizer's own reading."""
        lines, page_glyphs, reversed_indices, unread_indices = self._recognize_glyphs(result)
        readings = [build_reading(result, page_glyphs, reversed_indices, unread_indices)]
        if self._tesseract:
            tesseract_glyphs = recognize_lines(self._tesseract, result.image, lines)
            readings.append(build_reading(result, tesseract_glyphs, reversed_indices, set()))
            readings.append(LineLevelRecognition(self._recognizer, None).recognize_result(result))
        return readings

    def _recognize_glyphs(
        self, result: Result
    ) -> tuple[list[Line], list[LineGlyphs], set[int], set[int]]:
        """Return the lines in their final direction, and the other arguments of `build_reading`."""
        lines = list(result.lines)
        recognize = functools.partial(self._recognize_lines, result.image)
        page_glyphs = recognize(lines)
        reversed_lines = recognize_reversed_lines(recognize, result, page_glyphs)
        for index, (line, words) in reversed_lines.items():
            lines[index], page_glyphs[index] = line, words
        retries_words = self._tesseract is None  # Recognition with Tesseract has its own retry.
        for index, (line, words) in enumerate(zip(lines, page_glyphs)):
            if is_vertical_candidate(line, words):
                page_glyphs[index] = recognize_column(self._recognizer, result.image, line, words)
            elif retries_words and len(words) > 1 and is_poor(words, line):
                page_glyphs[index] = self._retry_poor_words(result.image, line, words)

        unread_indices = find_unread_lines(lines, page_glyphs, self.characters)
        for index, line in enumerate(lines):
            if index in unread_indices or is_lost(line, page_glyphs[index]):
                page_glyphs[index] = lower_confidence(line, page_glyphs[index])
        return lines, page_glyphs, set(reversed_lines), unread_indices

    def _recognize_lines(self, image: np.ndarray, lines: Sequence[Line]) -> list[LineGlyphs]:
        if self._tesseract:
            return recognize_multilingual_lines(self._recognizer, self._tesseract, image, lines)
        return recognize_lines(self._recognizer, image, lines)

    def _retry_poor_words(self, image: np.ndarray, line: Line, words: LineGlyphs) -> LineGlyphs:
        """Return `words` after recognizing each incomplete word of `line` from its own crop."""
        words = [list(glyphs) for glyphs in words]
        indices = [
            index
            for index, word in enumerate(line.words)
            if is_poor([words[index]], word)
            and count_chars(words[index]) < MAX_RETRY_CHAR_RATIO * len(word.chars)
        ]
        word_lines = [isolate_word(line, index) for index in indices]
        is_replaced = [False] * len(words)
        predictions = recognize_lines(self._recognizer, image, word_lines)
        for index, word_line, prediction in zip(indices, word_lines, predictions):
            if is_legible(prediction, word_line):
                _replace_words(words, index, prediction)
                is_replaced[index] = True

        # The detector may have split one word, so adjacent words are recognized together too.
        are_legible = [is_legible([words[i]], word) for i, word in enumerate(line.words)]
        for _, group in itertools.groupby(range(len(words)), are_legible.__getitem__):
            start, *others = group
            end = start + len(others) + 1
            if others and any(is_replaced[start:end]):
                part = isolate_words(line, start, end)
                [prediction] = recognize_lines(self._recognizer, image, [part])
                if all(map(is_legible, ([glyphs] for glyphs in prediction), part.words)):
                    _replace_words(words, start, prediction)
        return words


def build_reading(
    result: Result,
    page_glyphs: Sequence[LineGlyphs],
    reversed_indices: set[int],
    unread_indices: set[int],
) -> Reading:
    """Combine detections and glyphs, in the reading order that the recognized script implies.

    Args:
        result: The detections.
        page_glyphs: The glyphs of each line of `result`, in its final direction.
        reversed_indices: The lines to rotate by 180 degrees.
        unread_indices: The lines to mark as unread.
    """
    text = "".join(join_text(flatten_glyphs(words)) for words in page_glyphs)
    right_to_left = is_mostly_right_to_left(text)
    line_order = list(range(len(page_glyphs)))
    if reversed_indices or right_to_left != result.right_to_left:
        result, line_order = result.rearrange(right_to_left, reversed_indices)
    reading = Reading(result, [page_glyphs[index] for index in line_order])
    for line, index in zip(reading.lines, line_order):
        line.is_unread = index in unread_indices
    return reading


def _replace_words(words: LineGlyphs, start: int, new_words: LineGlyphs) -> None:
    """Overwrite `words` from `start` with non-empty `new_words`, and set the spaces around them."""
    end = start + len(new_words)
    words[start:end] = new_words
    filled_indices = [index for index, word in enumerate(words) if word]
    for left, right in itertools.pairwise(filled_indices):
        if right == start or left == end - 1:
            follows_space = needs_space(words[left][-1], words[right][0])
            words[right][0] = words[right][0]._replace(follows_space=follows_space)
