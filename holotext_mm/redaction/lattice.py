"""The search lattice: normalized text in which a position may have several readings or be skipped.

A regular expression engine searches strings, so the lattice is encoded as one. Each node is a
marker, which gives its type, followed by its candidate characters, of which the first is the one
that was recognized. `translation.py` rewrites a pattern to consume one node per character.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import accumulate
from typing import NamedTuple

from holotext_mm.redaction.normalization import normalize_text, strip_accents

Span = tuple[int, int]

# The node markers are Unicode noncharacters.
PLAIN = "\ufdd0"  # Cannot be skipped.
INNER = "\ufdd1"  # A letter that continues a word. A match that skips nodes cannot end before it.
OPTIONAL_SPACE = "\ufdd2"  # A space that the recognizer may have omitted. It is not in `text`.
SOFT_GAP = "\ufdd3"  # Possibly inside a word, so a repetition such as \S+ continues across it.
HARD_GAP = "\ufdd4"  # Between words: skipped only where the pattern requires another character.
LINE_PREFIX = "\ufdd5"  # A line number or a quote sign, skipped together with the line break.

MAX_WORD_LENGTH = 256  # In characters. Soft gaps join no longer word, which keeps search linear.

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\U0003ffff"  # Scripts without spaces.
LETTER = rf"[^\W\d_{UNSPACED}]"
# A word's letters up to the next capital, which may follow an omitted space, or any one character.
PIECE = re.compile(rf"{LETTER}[^\W\d_A-Z{UNSPACED}]*|\S")
_DIGIT_GROUP = r"(?:(?<![lI|Oo])[lI|Oo]*\d[\dlI|Oo]*|\b[lI|Oo]+\b|\|+)"
NUMBER = re.compile(rf"{_DIGIT_GROUP}(?:[\s.-]+{_DIGIT_GROUP})*")
LOOKALIKE_DIGITS = str.maketrans("lI|Oo", "11100")
LOOKALIKE_LETTERS = {"1": "Il", "|": "Il", "0": "Oo"}
NUMBER_SEPARATOR = re.compile(r"(?<=\d)[\s.\u00b7-]+(?=\d)|\|")
LINE_PREFIX_PATTERN = re.compile(r"(?<=\n)(?:\d{1,3}|[>*•][> ]{0,8}) (?=\S)")
OMITTED_SPACE = re.compile(r"(?<=[a-zß-ÿ.,:;])(?=[A-ZÀ-Þ])")
# The end of a word and the start of the next, joined by one space, if they are probably one word.
CONTINUED_WORD = re.compile(r"\w[-@_/+=] \S|\w\. [a-z]|\w [.@_-]\w")
SEPARATE_WORDS = re.compile(
    rf"[,;:!?>)\]\"] |[a-z] [A-Z][a-z]+\W?$|@\S* \S*@|[{UNSPACED}] | [{UNSPACED}]"
)


class Break(Enum):
    """What separates a line from the previous line of its flow."""

    WRAP = "wrap"  # The text wraps, possibly inside a word.
    BOUNDARY = "boundary"  # Another cell or paragraph starts.
    ROW = "row"  # Another table row starts, so a number does not continue.


@dataclass(eq=False)
class SourceLine:
    """A line of text to search.

    Attributes:
        text: The text, without line breaks.
        text_sources: For each character, the object to cover if it matches. None for a space.
        alternatives: For each character, the recognizer's runner-up characters.
        omitted_spaces: The indices of the characters that may follow an omitted space.
    """

    text: str
    text_sources: Sequence[Hashable | None]
    alternatives: Sequence[str] = ()
    omitted_spaces: frozenset[int] = frozenset()


Flow = list[tuple[Break, SourceLine]]  # Lines that are searched as continuous text.


class _Character(NamedTuple):
    text: str
    original: str = ""  # Before normalization.
    alternatives: str = ""
    text_source: Hashable | None = None
    may_follow_space: bool = False
    line_break: Break | None = None


class Lattice:
    """The searchable form of a flow.

    Attributes:
        text: The normalized text, with a newline between lines. All spans index this string.
        digit_text: `text` with the look-alike letters inside numbers replaced by digits.
        text_sources, candidates, markers: For each character, its source, readings and node type.
        split_words: The spans of the words that continue after a hyphen or similar and a newline.
        encoded: The nodes as one string.
    """

    def __init__(self, flow: Flow) -> None:
        characters = list(_iterate_characters(flow))
        self.text = "".join(character.text for character in characters)
        self.digit_text = NUMBER.sub(_replace_lookalike_digits, self.text)
        self.text_sources = [character.text_source for character in characters]
        self.candidates = self._list_candidates(characters)
        self.markers = [PLAIN] * len(characters)
        self.split_words: list[Span] = []
        self._mark_pieces_and_separators()
        self._mark_whitespace(characters)

        omitted_spaces = {match.start() for match in OMITTED_SPACE.finditer(self.text)}
        nodes = [marker + candidates for marker, candidates in zip(self.markers, self.candidates)]
        for index, character in enumerate(characters):
            if index and (character.may_follow_space or index in omitted_spaces):
                nodes[index - 1] += OPTIONAL_SPACE + " "
        self.encoded = "".join(nodes)
        self._node_offsets = [0, *accumulate(map(len, nodes))]

    def decode_span(self, encoded_span: Span) -> Span:
        """Convert a span of `encoded` to a span of `text`."""
        start, end = (bisect_left(self._node_offsets, offset) for offset in encoded_span)
        return start, end

    def _list_candidates(self, characters: list[_Character]) -> list[str]:
        candidates = list(self.text)
        for word in re.finditer(r"\S+", self.digit_text):
            has_digit = any(map(str.isdigit, word[0]))
            has_letter = any(map(str.isalpha, self.text[word.start() : word.end()]))
            for index in range(*word.span()):
                char, original, alternatives = characters[index][:3]
                readings = char + original + self.digit_text[index] + strip_accents(char)
                # Without these conditions \d would match every l, and [a-z] every 1.
                for alternative in normalize_text(alternatives).replace(" ", ""):
                    is_plausible = has_digit if alternative.isdigit() else has_letter
                    readings += alternative if is_plausible or len(word[0]) == 1 else ""
                readings += LOOKALIKE_LETTERS.get(char, "") if has_letter else ""
                readings += _list_confusions(self.text, index) if char in "lI," else ""
                candidates[index] = "".join(dict.fromkeys(readings))
        return candidates

    def _mark_pieces_and_separators(self) -> None:
        for piece in PIECE.finditer(self.text):
            self._set_markers((piece.start() + 1, piece.end()), INNER)
        for pattern in NUMBER_SEPARATOR, re.compile(r"\s+"):
            for text in self.text, self.digit_text:
                for separator in pattern.finditer(text):
                    self._set_markers(separator.span(), HARD_GAP)

    def _mark_whitespace(self, characters: list[_Character]) -> None:
        """Mark the whitespace that may lie inside a word, and that which no match may skip."""
        words = list(re.finditer(r"\S+", self.text))
        joined_length = 0
        for before, after in zip(words, words[1:]):
            gap = start, end = before.end(), after.start()
            breaks = {character.line_break for character in characters[start:end]} - {None}
            is_continued = bool(CONTINUED_WORD.search(f"{before[0][-2:]} {after[0][:2]}"))
            if breaks:
                context = f"{before[0][-MAX_WORD_LENGTH:]} {after[0][:MAX_WORD_LENGTH]}"
                is_wrap = Break.WRAP in breaks and not SEPARATE_WORDS.search(context)
                is_soft = is_continued or is_wrap
            else:
                is_one_box = self.text_sources[start - 1] is self.text_sources[end] is not None
                is_soft = is_continued or is_one_box or len(before[0]) == len(after[0]) == 1
            joined_length += len(before[0])
            if is_soft and joined_length < MAX_WORD_LENGTH:
                has_hyphen = bool(breaks) and before[0].endswith("-")
                self._set_markers((start - has_hyphen, end), SOFT_GAP)
            else:
                joined_length = 0
            if breaks and is_continued:
                self.split_words.append((before.start(), after.end()))
            if Break.ROW in breaks and before[0][-1].isdigit() and after[0][0].isdigit():
                self._set_markers(gap, PLAIN)
        for prefix in LINE_PREFIX_PATTERN.finditer(self.text):
            self._set_markers((prefix.start(), prefix.end() - 1), LINE_PREFIX)

    def _set_markers(self, span: Span, marker: str) -> None:
        self.markers[span[0] : span[1]] = [marker] * (span[1] - span[0])


def _iterate_characters(flow: Flow) -> Iterator[_Character]:
    """Yield the normalized characters. A letter and its combining marks normalize together."""
    for line_index, (line_break, line) in enumerate(flow):
        if line_index:
            yield _Character("\n", line_break=line_break)
        text = line.text.removesuffix("\xad") + "-" * line.text.endswith("\xad")
        starts = [index for index, char in enumerate(text) if not (index and _is_combining(char))]
        for start, end in zip(starts, [*starts[1:], len(text)]):
            original = text[start:end]
            normalized = normalize_text(original)
            is_single = len(original) == len(normalized) == 1 and normalized != "\ufffd"
            for offset, char in enumerate(normalized):
                yield _Character(
                    char,
                    original if is_single else "",
                    line.alternatives[start] if line.alternatives and is_single else "",
                    line.text_sources[start],
                    not offset and start in line.omitted_spaces,
                )


def _is_combining(char: str) -> bool:
    """Return whether NFKC may compose `char` with its predecessor."""
    is_conjoining = "\u1160" <= char <= "\u11ff" or char in "\uff9e\uff9f"  # Hangul jamo, kana.
    return is_conjoining or unicodedata.category(char).startswith("M")


def _replace_lookalike_digits(number: re.Match[str]) -> str:
    return number[0].translate(LOOKALIKE_DIGITS) if re.search(r"\d", number[0]) else number[0]


def _list_confusions(text: str, index: int) -> str:
    """Return what an "l", "I" or "," at `index` may be instead, given its neighbors."""
    previous, following = text[max(index - 1, 0) : index], text[index + 1 : index + 2]
    if text[index] == ",":
        return "." if previous.isalnum() and following.isalpha() else ""
    if text[index] == "I":
        return "l" if previous.isalpha() or following.islower() else ""
    return "" if previous.islower() or following in tuple("aeiouy") else "I"
