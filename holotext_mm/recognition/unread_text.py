"""Detection of text that the detector found and the recognizer could not spell.

A CTC recognizer outputs nothing for a character outside its dictionary, and its confidence in
the other characters stays high. The detector's character count reveals the loss. That count is
up to a quarter too high on wide capitals, so a small deficit needs more evidence.
"""

import re
from collections.abc import Container, Sequence

from holotext_mm.recognition.quality import (
    compute_quality,
    count_chars,
    flatten_glyphs,
    is_poor,
    join_text,
)
from holotext_mm.recognition.text_decoding import LineGlyphs
from holotext_mm.runtime.instances import Line

MIN_DETECTION_SCORE = 0.8  # Lines below it are mostly blurred text or no text.
MIN_CHAR_COUNT = 4
# A line is lost if at most MAX_RECOGNIZED_RATIO of its characters were recognized and its quality
# is below MAX_LOST_QUALITY, or if its quality is below MIN_QUALITY.
MAX_RECOGNIZED_RATIO = 0.4
MAX_LOST_QUALITY = 0.25
MIN_QUALITY = 0.05
# A page is reported for one lost sentence, or if lost lines are a large part of it. A row of
# asterisks or a signature is neither.
MIN_SENTENCE_WORD_COUNT = 3
MIN_SENTENCE_CHAR_COUNT = 15
MIN_LOST_CHAR_COUNT = 15
MIN_LOST_PAGE_RATIO = 0.3
# It is also reported if more than half of it is garbled: random letters of low confidence.
MAX_GARBLED_QUALITY = 0.45
MIN_GARBLED_CHAR_COUNT = 20
# The alphabets that the default recognizer has in part: a letter that it lacks, and a pattern
# that identifies the alphabet in what it does output.
PARTIAL_ALPHABETS = {
    "ế": re.compile("[ơưƠƯồẠ]"),  # Vietnamese
    "ά": re.compile("[α-ω]{5}"),  # Greek
}
MIN_PARTIAL_DEFICIT = 3  # Missing characters in the lines that match such a pattern.
ACCENTED_LETTER = re.compile("[À-ÖØ-öø-ɏΑ-ωồẠ]")


def find_unread_lines(
    lines: Sequence[Line], page_glyphs: Sequence[LineGlyphs], characters: Container[str]
) -> set[int]:
    """Return the indices of the lines that lost characters, or none if the loss is negligible.

    Args:
        lines: The detected lines of one page.
        page_glyphs: The recognized glyphs of each line.
        characters: The characters that the recognizer can output.
    """
    lost_indices = {index for index, line in enumerate(lines) if is_lost(line, page_glyphs[index])}
    lost_char_count = sum(len(lines[index].chars) for index in lost_indices)
    page_char_count = sum(len(line.chars) for line in lines)
    is_large_loss = lost_char_count >= max(
        MIN_LOST_CHAR_COUNT, MIN_LOST_PAGE_RATIO * page_char_count
    )
    garbled_char_count = lost_char_count + sum(
        len(line.chars) for line, words in zip(lines, page_glyphs) if is_garbled(line, words)
    )
    is_large_loss |= garbled_char_count > max(MIN_GARBLED_CHAR_COUNT, page_char_count / 2)
    partial_indices = _find_partially_spelled_lines(lines, page_glyphs, characters)
    if is_large_loss or partial_indices or any(_is_sentence(lines[i]) for i in lost_indices):
        poor_indices = {i for i, line in enumerate(lines) if is_poor(page_glyphs[i], line)}
        return lost_indices | partial_indices | poor_indices
    return set()


def is_lost(line: Line, words: LineGlyphs) -> bool:
    """Return whether `line` was detected with a high score, but hardly recognized."""
    glyphs, char_count = flatten_glyphs(words), len(line.chars)
    if line.score < MIN_DETECTION_SCORE or char_count < MIN_CHAR_COUNT:
        return False
    is_mostly_missing = count_chars(glyphs) <= MAX_RECOGNIZED_RATIO * char_count
    max_quality = MAX_LOST_QUALITY if is_mostly_missing else MIN_QUALITY
    return compute_quality(glyphs, char_count) < max_quality


def is_garbled(line: Line, words: LineGlyphs) -> bool:
    """Return whether `line` has a high score and is not lost, but its text has low confidence."""
    quality = compute_quality(flatten_glyphs(words), len(line.chars))
    is_text = line.score >= MIN_DETECTION_SCORE and len(line.chars) >= MIN_CHAR_COUNT
    return is_text and quality < MAX_GARBLED_QUALITY and not is_lost(line, words)


def lower_confidence(line: Line, words: LineGlyphs) -> LineGlyphs:
    """Multiply each confidence by the fraction of the line's characters that were recognized."""
    ratio = min(count_chars(flatten_glyphs(words)) / max(len(line.chars), 1), 1)
    return [
        [glyph._replace(confidence=ratio * (glyph.confidence or 0)) for glyph in glyphs]
        for glyphs in words
    ]


def describe_unread_lines(lines: Sequence[Line]) -> str:
    """Return the message for a page with the unread `lines`."""
    subject = "1 line" if len(lines) == 1 else f"{len(lines)} lines"
    return (
        f"{subject} of detected text could not be recognized completely. For a script other than "
        "Latin, Chinese or Japanese, and for Vietnamese, name the language, as in --lang rus+eng"
    )


def _is_sentence(line: Line) -> bool:
    word_count = sum(len(word.chars) > 1 for word in line.words)
    return word_count >= MIN_SENTENCE_WORD_COUNT and len(line.chars) >= MIN_SENTENCE_CHAR_COUNT


def _find_partially_spelled_lines(
    lines: Sequence[Line], page_glyphs: Sequence[LineGlyphs], characters: Container[str]
) -> set[int]:
    """Return the incomplete lines with accented letters, if the page is in PARTIAL_ALPHABETS."""
    texts = [join_text(flatten_glyphs(words)) for words in page_glyphs]
    deficits = {
        index: len(line.chars) - len(text)
        for index, (line, text) in enumerate(zip(lines, texts))
        if line.score >= MIN_DETECTION_SCORE and ACCENTED_LETTER.search(text)
    }
    for missing_letter, pattern in PARTIAL_ALPHABETS.items():
        deficit = sum(count for index, count in deficits.items() if pattern.search(texts[index]))
        if missing_letter not in characters and deficit >= MIN_PARTIAL_DEFICIT:
            return {index for index, count in deficits.items() if count > 0}
    return set()
