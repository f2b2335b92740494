"""Scores for choosing between several recognitions of the same text."""

from collections.abc import Iterable, Sequence

from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.runtime.instances import Line, Word

CONFIDENCE_EXPONENT = 4  # Suppresses low-confidence glyphs.
POOR_QUALITY = 0.6  # Text with a lower `compute_quality` is recognized again.
LEGIBLE_QUALITY = 0.75  # A retry must reach this to replace the text of a word.
MIN_RETRY_CHAR_COUNT = 4  # Shorter text often looks valid in both directions.


def count_chars(glyphs: Iterable[Glyph]) -> int:
    """Return the number of code points in `glyphs`."""
    return sum(len(glyph.text) for glyph in glyphs)


def compute_mean_confidence(glyphs: Sequence[Glyph]) -> float:
    """Return the mean confidence per code point, or 0 if there are no glyphs."""
    total = sum((glyph.confidence or 0) * len(glyph.text) for glyph in glyphs)
    return total / max(count_chars(glyphs), 1)


def count_confident_chars(glyphs: Iterable[Glyph]) -> float:
    """Return a soft count of the high-confidence characters in `glyphs`."""
    return sum((glyph.confidence or 0) ** CONFIDENCE_EXPONENT * len(glyph.text) for glyph in glyphs)


def compute_quality(glyphs: Sequence[Glyph], detected_char_count: int) -> float:
    """Return the fraction of the text, in [0, 1], that was recognized with high confidence."""
    return count_confident_chars(glyphs) / max(count_chars(glyphs), detected_char_count, 1)


def is_poor(words: Iterable[Iterable[Glyph]], detection: Line | Word) -> bool:
    """Return whether the glyphs in `words` cover `detection` poorly enough for a retry."""
    char_count = len(detection.chars)
    quality = compute_quality(flatten_glyphs(words), char_count)
    return char_count >= MIN_RETRY_CHAR_COUNT and quality < POOR_QUALITY


def is_legible(words: Iterable[Iterable[Glyph]], detection: Line | Word) -> bool:
    """Return whether the glyphs in `words` cover `detection` with high confidence."""
    return compute_quality(flatten_glyphs(words), len(detection.chars)) >= LEGIBLE_QUALITY


def flatten_glyphs(words: Iterable[Iterable[Glyph]]) -> list[Glyph]:
    """Return the glyphs of all `words` in one list."""
    return [glyph for word in words for glyph in word]


def join_text(glyphs: Iterable[Glyph]) -> str:
    """Return the text of `glyphs` in their order, without spaces."""
    return "".join(glyph.text for glyph in glyphs)
