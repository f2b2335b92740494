"""Recognition with `lang`: Tesseract for the scripts that the default recognizer cannot spell."""

from collections.abc import Sequence

import numpy as np

from holotext_mm.recognition.line_crops import isolate_word, recognize_lines
from holotext_mm.recognition.quality import (
    LEGIBLE_QUALITY,
    MIN_RETRY_CHAR_COUNT,
    compute_mean_confidence,
    compute_quality,
    flatten_glyphs,
    join_text,
)
from holotext_mm.recognition.recognizer import Glyph, LineRecognizer
from holotext_mm.recognition.tesseract import (
    HIGH_CONFIDENCE,
    TesseractRecognizer,
    parse_language_codes,
)
from holotext_mm.recognition.text_decoding import LineGlyphs
from holotext_mm.runtime.instances import Line

# The Tesseract codes of the languages whose alphabets the default recognizer covers.
DEFAULT_LANGUAGES = frozenset(
    "afr aze bos bre cat ces chi_sim chi_sim_vert chi_tra chi_tra_vert cym dan deu eng epo est eus "  # noqa: SIM905
    "fao fil fin fra gla gle glg hrv hun ind isl ita jpn jpn_vert lat lav lit ltz mlt mri msa nld "
    "nor oci pol por ron slk slv spa sqi swa swe tur uzb".split()
)
# The default recognizer outputs these for Cyrillic and Greek, so they are no evidence of Latin.
HOMOGLYPHS = frozenset("ABCEHIKMNOPTXYZabceopvxyáéíóú").union(map(chr, range(0x370, 0x400)))
MIN_DISTINCTIVE_LETTER_COUNT = 2  # Other letters, to overrule a confident Tesseract.
WORD_RETRY_CONFIDENCE = 0.92  # The default recognizer tries a word below this confidence.


def create_tesseract_recognizer(lang: str | None) -> TesseractRecognizer | None:
    """Return a recognizer for those languages of `lang` that need Tesseract, if there are any."""
    codes = [] if lang is None else parse_language_codes(lang)
    codes = [code for code in codes if code not in DEFAULT_LANGUAGES]
    return TesseractRecognizer(codes) if codes else None


def recognize_multilingual_lines(
    recognizer: LineRecognizer,
    tesseract: TesseractRecognizer,
    image: np.ndarray,
    lines: Sequence[Line],
) -> list[LineGlyphs]:
    """Recognize `lines` with Tesseract, and with `recognizer` wherever that does better.

    The default recognizer takes the lines that it reads well, except for words such as a Russian
    name in English text. In the other lines it takes the words in which Tesseract has low
    confidence, such as a Latin address in Russian text.
    """
    page_glyphs = recognize_lines(tesseract, image, lines)
    word_indices = []
    for line_index, default_words in enumerate(recognize_lines(recognizer, image, lines)):
        words, char_count = page_glyphs[line_index], len(lines[line_index].chars)
        if _is_default_better(flatten_glyphs(default_words), flatten_glyphs(words), char_count):
            page_glyphs[line_index] = list(map(_select_word, default_words, words))
            continue
        word_indices += [
            (line_index, word_index)
            for word_index, glyphs in enumerate(words)
            if compute_mean_confidence(glyphs) < WORD_RETRY_CONFIDENCE
        ]

    word_lines = [isolate_word(lines[line_index], index) for line_index, index in word_indices]
    predictions = recognize_lines(recognizer, image, word_lines)
    for (line_index, index), word_line, [glyphs] in zip(word_indices, word_lines, predictions):
        old_glyphs = page_glyphs[line_index][index]
        # A short empty box is usually part of a word that Tesseract gave to the adjacent box.
        is_candidate = old_glyphs or len(glyphs) >= MIN_RETRY_CHAR_COUNT
        if is_candidate and _is_default_better(glyphs, old_glyphs, len(word_line.chars)):
            follows_space = not old_glyphs or old_glyphs[0].follows_space
            glyphs[0] = glyphs[0]._replace(follows_space=follows_space)
            page_glyphs[line_index][index] = glyphs
    return page_glyphs


def _select_word(glyphs: list[Glyph], tesseract_glyphs: list[Glyph]) -> list[Glyph]:
    """Return the default recognizer's `glyphs`, unless only Tesseract is confident of the word."""
    confidence, tesseract_confidence = map(compute_mean_confidence, (glyphs, tesseract_glyphs))
    # The recognizers may divide a line differently, so an empty word stays empty.
    if not glyphs or tesseract_confidence < HIGH_CONFIDENCE:
        return glyphs
    if confidence >= min(tesseract_confidence, WORD_RETRY_CONFIDENCE):
        return glyphs
    first, *others = tesseract_glyphs
    return [first._replace(follows_space=glyphs[0].follows_space), *others]


def _is_default_better(
    glyphs: Sequence[Glyph], tesseract_glyphs: Sequence[Glyph], detected_char_count: int
) -> bool:
    """Return whether the default recognizer's `glyphs` should replace `tesseract_glyphs`."""
    text, tesseract_text = join_text(glyphs), join_text(tesseract_glyphs)
    tesseract_confidence = compute_mean_confidence(tesseract_glyphs)
    char_count = min(detected_char_count, len(tesseract_text) or detected_char_count)
    quality = compute_quality(glyphs, char_count)
    if quality < max(LEGIBLE_QUALITY, tesseract_confidence):
        return False
    if tesseract_confidence >= HIGH_CONFIDENCE:
        # Tesseract can be confident of Latin text that it spells in another alphabet.
        letters = set(filter(str.isalpha, text))
        shares_alphabet = 2 * len(letters.intersection(tesseract_text)) > len(letters)
        return len(letters - HOMOGLYPHS) >= MIN_DISTINCTIVE_LETTER_COUNT and not shares_alphabet
    remaining_chars = iter(tesseract_text)
    only_drops_chars = text != tesseract_text and all(char in remaining_chars for char in text)
    return not only_drops_chars and any(map(str.isalnum, set(text) - HOMOGLYPHS))
