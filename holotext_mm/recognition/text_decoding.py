"""Assign recognized glyphs to detected words, and build the text of a line."""

import itertools
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from holotext_mm.method.geometry.polygons import compute_center_line, measure_polygon
from holotext_mm.recognition.bidi_order import reorder_tokens
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.runtime.instances import Line

LineGlyphs = list[list[Glyph]]  # The glyphs of each word of a line.

# Both are in text heights.
SPACE_SNAP_DISTANCE = 0.5  # A word boundary snaps to a recognized space this close to the gap.
MIN_SPACE_WIDTH = 0.3  # A wider gap between word boxes is a space, even if none was recognized.
# These Unicode categories would invalidate XML, break a line or control a terminal.
UNPRINTABLE_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
XML_NONCHARACTERS = "\ufffe\uffff"


def replace_unprintable(text: str) -> str:
    """Replace each control character, and each character that XML forbids, with a space."""
    return "".join(
        " "
        if unicodedata.category(char) in UNPRINTABLE_CATEGORIES or char in XML_NONCHARACTERS
        else char
        for char in text
    )


def compute_word_extents(line: Line) -> np.ndarray:
    """Return the (word_count, 2) start and end of each word, in pixels along `line`."""
    endpoints = np.array([compute_center_line(word.polygon)[[0, -1]] for word in line.words])
    center_line = shapely.linestrings(compute_center_line(line.polygon))
    return np.sort(shapely.line_locate_point(center_line, shapely.points(endpoints)), axis=1)


def assign_glyphs_to_words(line: Line, glyphs: list[Glyph]) -> list[list[Glyph]]:
    """Split the glyphs of a line at the gaps between its detected words.

    Args:
        line: The detected line.
        glyphs: Its glyphs from left to right, with positions in pixels along the line.

    Returns:
        One list of glyphs, possibly empty, for each of `line.words`.
    """
    if len(line.words) == 1:
        return [glyphs]
    positions = [glyph.position for glyph in glyphs]
    extents, height = compute_word_extents(line), measure_polygon(line.polygon)[1]
    gap_starts, gap_ends = extents[:-1, 1], extents[1:, 0]
    gap_centers = ((gap_starts + gap_ends) / 2)[:, None]
    # Candidate split i lies between glyphs i - 1 and i. `costs` is (gap_count, glyph_count + 1).
    left_positions, right_positions = np.append(-np.inf, positions), np.append(positions, np.inf)
    distances = np.maximum(left_positions - gap_centers, gap_centers - right_positions).clip(0)
    is_space = np.array([*(glyph.follows_space for glyph in glyphs), False])
    costs = distances / height - SPACE_SNAP_DISTANCE * is_space
    split_indices = np.maximum.accumulate(costs.argmin(1)).tolist()
    bounds = itertools.pairwise([0, *split_indices, len(glyphs)])
    words = [glyphs[start:end] for start, end in bounds]
    for word, split_index, gap_width in zip(words[1:], split_indices, gap_ends - gap_starts):
        is_wide_gap = gap_width > MIN_SPACE_WIDTH * height
        if word and split_index and is_wide_gap and needs_space(glyphs[split_index - 1], word[0]):
            word[0] = word[0]._replace(follows_space=True)
    return words


def needs_space(first: Glyph, second: Glyph) -> bool:
    """Return whether a word boundary between two glyphs is a space: not in Chinese or Japanese."""
    adjacent_chars = first.text[-1] + second.text[0]
    return not all(
        unicodedata.east_asian_width(char) in "WF" and not _is_hangul(char)
        for char in adjacent_chars
    )


def _is_hangul(char: str) -> bool:
    return unicodedata.name(char, "").startswith("HANGUL")


def join_word_glyphs(words: Sequence[Sequence[Glyph]]) -> LineGlyphs:
    """Return separately recognized `words` with a space at each boundary that needs one."""
    joined_words: LineGlyphs = []
    previous = None
    for word in words:
        glyphs = list(word)
        if glyphs:
            follows_space = previous is not None and needs_space(previous, glyphs[0])
            glyphs[0], previous = glyphs[0]._replace(follows_space=follows_space), glyphs[-1]
        joined_words.append(glyphs)
    return joined_words


def build_line_text(
    words: Sequence[Sequence[Glyph]], right_to_left: bool = False
) -> tuple[str, list[tuple[int, int]]]:
    """Join glyphs into the text of a line.

    Args:
        words: The glyphs of each word, in visual (left-to-right) order.
        right_to_left: Whether the page runs right to left.

    Returns:
        The text in logical order, and each word's (start, end) in it: (0, 0) for an empty word.
    """
    text = ""
    spans: dict[int, tuple[int, int]] = {}
    for token, word_index, _ in _iterate_logical_tokens(words, right_to_left):
        if word_index is not None:
            start = spans[word_index][0] if word_index in spans else len(text)
            spans[word_index] = start, len(text) + len(token)
        text += token
    return text, [spans.get(index, (0, 0)) for index in range(len(words))]


def list_char_alternatives(
    words: Sequence[Sequence[Glyph]], right_to_left: bool = False
) -> list[str]:
    """Return the runner-up characters for each character of `build_line_text`'s text."""
    tokens = _iterate_logical_tokens(words, right_to_left)
    return [alternatives for token, _, alternatives in tokens for _ in token]


def _iterate_logical_tokens(
    words: Sequence[Sequence[Glyph]], right_to_left: bool
) -> Iterator[tuple[str, int | None, str]]:
    """Yield the (text, word index, alternatives) of each glyph and space. A space has no index."""
    tokens: list[tuple[str, int | None, str]] = []
    for word_index, word in enumerate(words):
        for glyph in word:
            if glyph.follows_space and tokens:
                tokens.append((" ", None, ""))
            tokens.append((replace_unprintable(glyph.text), word_index, glyph.alternatives))
    for index, text in reorder_tokens([token[0] for token in tokens], right_to_left):
        yield text, tokens[index][1], tokens[index][2]
