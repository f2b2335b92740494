"""Verification of a PDF's text layer against recognized samples of its glyphs.

A font maps each outline to the same text throughout a document, so one recognized sample verifies
every occurrence. Each outline of a Latin letter or a digit is verified. Other scripts have too many
outlines, or are unknown to the recognizer, so that their fonts are verified as a whole.
"""

import difflib
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.text_layer_glyphs import LayerGlyph
from holotext_mm.recognition.text_layer_lines import LayerWord, build_text_quad, compute_text_box
from holotext_mm.recognition.text_layer_shapes import have_matching_shapes
from holotext_mm.visualization.crops import rectify_text

CropRecognizer = Callable[[list[np.ndarray]], list[list[Glyph]]]
Sample = list[LayerGlyph]  # Consecutive glyphs of one word.
OutlineKey = tuple[str, tuple[int, ...]]  # A glyph's text and `outline_id`.

MIN_SAMPLE_GLYPHS = 3  # Context for the recognizer.
MAX_SAMPLE_GLYPHS = 12
MAX_ATTEMPTS = 3  # Samples per outline and page.
FONT_SAMPLE_GLYPHS = 40  # Per font, for a script whose outlines are not verified individually.
MIN_FONT_EVIDENCE = 6  # Outlines or glyphs, below which no font-level decision is made.
MIN_AGREEMENT_RATIO = 0.5
MIN_CONFIDENCE = 0.9  # Of a recognized character that contradicts the layer.
MAX_CACHED_DOCUMENTS = 32
FIRST_ATTEMPT_WIDTH_SCALE = 0.6  # The recognizer's time is proportional to the aspect ratio.
MAX_LATIN_CODE_POINT = 0xFF
# Characters that the recognizer cannot distinguish in an isolated word.
LOOKALIKES = (  # In lowercase, as small capitals look like capitals.
    *("li1|!/\\[]ıіιӏ", "o0оοø°", "aаα", "bвβß", "cс", "eеε", "hнη", "jј", "kкκ", "mмμµ", "pрρ"),
    *("sѕ", "tтτ", "uυ", "vν", "wω", "xхχ×", "yуγ", "zζ"),
    *("-‐‑‒–—―−一ー_", "'‘’‚′`´,\"“”„″", ".·•∙", "*∗⋆", "+十"),
)
LOOKALIKE_TABLE = {ord(char): group[0] for group in LOOKALIKES for char in group}


@dataclass
class _FontEvidence:
    """What the recognized samples of one font have shown.

    Attributes:
        confirmed: The outlines that were recognized as their text at least once.
        attempt_counts: The number of samples of each other outline.
        contradicted: The outlines that were confidently recognized as another letter or digit.
        sample_counts: The number of sampled glyphs of the classes "wide" and "other".
        error_counts: The number of those that disagree with the layer.
        has_matching_shapes: The result of `have_matching_shapes`, once a page has given one.
    """

    confirmed: set[OutlineKey] = field(default_factory=set)
    attempt_counts: Counter[OutlineKey] = field(default_factory=Counter)
    contradicted: set[OutlineKey] = field(default_factory=set)
    sample_counts: Counter[str] = field(default_factory=Counter)
    error_counts: Counter[str] = field(default_factory=Counter)
    has_matching_shapes: bool | None = None

    def is_garbled(self) -> bool:
        if self.has_matching_shapes is False:
            return True
        failed_count = sum(
            key not in self.confirmed and (key[0].isalnum() or key in self.contradicted)
            for key in self.attempt_counts
        )
        outline_count = failed_count + sum(key[0].isalnum() for key in self.confirmed)
        counts = [(failed_count, outline_count)]
        counts += [
            (self.error_counts[name], self.sample_counts[name]) for name in ("wide", "other")
        ]
        return any(
            total >= MIN_FONT_EVIDENCE and 1 - errors / total < MIN_AGREEMENT_RATIO
            for errors, total in counts
        )

    def rejects_glyph(self, glyph: LayerGlyph) -> bool:
        key = glyph.text, glyph.outline_id
        if key in self.confirmed:
            return False
        is_ascii_alphanumeric = glyph.text.isascii() and glyph.text.isalnum()
        return key in self.contradicted or (is_ascii_alphanumeric and key in self.attempt_counts)

    def needs_sample(self, glyph: LayerGlyph) -> bool:
        script = _classify_script(glyph.text)
        if script != "latin":
            return self.sample_counts[script] < FONT_SAMPLE_GLYPHS
        key = glyph.text, glyph.outline_id
        return key not in self.confirmed and self.attempt_counts[key] < MAX_ATTEMPTS


@dataclass
class _DocumentEvidence:
    """The evidence by font ID. Pages hold `lock`, so that they do not sample the same glyphs."""

    fonts: dict[str, _FontEvidence] = field(default_factory=lambda: defaultdict(_FontEvidence))
    lock: threading.Lock = field(default_factory=threading.Lock)


class LayerVerifier:
    """Finds the words whose text in the layer is not the text that is drawn. Thread-safe."""

    def __init__(self) -> None:
        self._get_evidence = lru_cache(MAX_CACHED_DOCUMENTS)(lambda _: _DocumentEvidence())

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return LayerVerifier, ()

    def find_wrong_words(
        self,
        document_id: str,
        words: list[LayerWord],
        pixels: np.ndarray,
        recognize_crops: CropRecognizer,
    ) -> set[LayerWord]:
        """Recognize samples of the glyphs that other pages of the document have not verified.

        Args:
            document_id: As in `TextLayer`.
            words: The words of one page.
            pixels: The (H, W, 3) rendered page.
            recognize_crops: Returns the glyphs in each upright crop.
        """
        evidence = self._get_evidence(document_id)
        fonts = evidence.fonts
        with evidence.lock:
            _recognize_samples(words, pixels, recognize_crops, fonts)
            _compare_shapes(words, pixels, fonts)
            font_ids = {glyph.font_id for word in words for glyph in word.glyphs}
            garbled_ids = {font_id for font_id in font_ids if fonts[font_id].is_garbled()}
            return {
                word
                for word in words
                if any(
                    glyph.font_id in garbled_ids or fonts[glyph.font_id].rejects_glyph(glyph)
                    for glyph in word.glyphs
                )
            }


def _recognize_samples(
    words: list[LayerWord],
    pixels: np.ndarray,
    recognize_crops: CropRecognizer,
    fonts: dict[str, _FontEvidence],
) -> None:
    """Sample the unverified glyphs. The first attempt is faster, with trimmed, narrowed crops."""
    candidates = [window for word in words for window in _split_windows(word)]
    for attempt in range(MAX_ATTEMPTS):
        samples, candidates = _select_samples(candidates, fonts, trim=not attempt)
        if not samples:
            break
        crops = [_crop_sample(pixels, sample) for sample in samples]
        for index, sample in enumerate(samples):
            if not attempt and sample[0].text.isascii():
                height, width = crops[index].shape[:2]
                size = width, round(height / FIRST_ATTEMPT_WIDTH_SCALE)
                crops[index] = cv2.resize(crops[index], size)
        for sample, recognized in zip(samples, recognize_crops(crops)):
            _record_sample(sample, recognized, fonts)


def _compare_shapes(
    words: list[LayerWord], pixels: np.ndarray, fonts: dict[str, _FontEvidence]
) -> None:
    glyphs_by_font = defaultdict(list)
    for word in words:
        for glyph in word.glyphs:
            if _classify_script(glyph.text) == "other":
                glyphs_by_font[glyph.font_id].append(glyph)
    for font_id, glyphs in glyphs_by_font.items():
        if fonts[font_id].has_matching_shapes is None:
            fonts[font_id].has_matching_shapes = have_matching_shapes(glyphs, pixels)


@lru_cache(maxsize=2**14)
def _classify_script(text: str) -> str:
    """Return "latin" (also for digits and symbols), "wide" (Chinese and Japanese) or "other"."""
    char = text[0]
    is_wide = unicodedata.east_asian_width(char) in "WF" and unicodedata.category(char) != "So"
    if is_wide and "HANGUL" not in unicodedata.name(char, ""):
        return "wide"
    is_other = ord(char) > MAX_LATIN_CODE_POINT and unicodedata.category(char)[0] in "LMN"
    return "other" if is_other else "latin"


@lru_cache(maxsize=2**14)
def _fold_text(text: str) -> str:
    """Remove case, marks and compatibility forms, and unify lookalike characters."""
    decomposed = unicodedata.normalize("NFKD", text.lower().translate(LOOKALIKE_TABLE))
    letters = "".join(char for char in decomposed if unicodedata.category(char)[0] not in "MZ")
    return unicodedata.normalize("NFC", letters).lower().translate(LOOKALIKE_TABLE)


def _split_windows(word: LayerWord) -> Iterable[Sample]:
    """Split a word into short samples. Another script would distract from a Latin part."""
    window: Sample = []
    for glyph in word.glyphs:
        if window and (
            len(window) == MAX_SAMPLE_GLYPHS
            or (_classify_script(glyph.text) == "other")
            != (_classify_script(window[-1].text) == "other")
        ):
            yield window
            window = []
        window.append(glyph)
    yield window


def _select_samples(
    candidates: list[Sample], fonts: dict[str, _FontEvidence], trim: bool
) -> tuple[list[Sample], list[Sample]]:
    """Return samples that cover the unverified outlines, and the candidates that remain useful.

    Args:
        candidates: The samples to select from.
        fonts: The evidence by font ID.
        trim: Whether to drop the glyphs at the ends of a sample that need no verification.
    """
    pending = [
        (candidate, glyphs)
        for candidate in candidates
        if (glyphs := [glyph for glyph in candidate if fonts[glyph.font_id].needs_sample(glyph)])
    ]
    pending.sort(key=lambda item: (len({glyph.text for glyph in item[1]}), len(item[0])))
    samples, remaining = [], []
    covered: set[tuple[str, str, tuple[int, ...]]] = set()
    sample_counts = Counter[tuple[str, str]]()
    for candidate, glyphs in reversed(pending):
        indices = []
        for glyph in glyphs:
            key, script = (
                (glyph.font_id, glyph.text, glyph.outline_id),
                _classify_script(glyph.text),
            )
            is_sampled = sample_counts[glyph.font_id, script] >= FONT_SAMPLE_GLYPHS
            if key not in covered if script == "latin" else not is_sampled:
                indices.append(candidate.index(glyph))
                covered.add(key)
                sample_counts[glyph.font_id, script] += 1
        if not indices or trim:
            remaining.append(candidate)
        if indices:
            start = max(min(indices[0], indices[-1] + 1 - MIN_SAMPLE_GLYPHS), 0)
            end = max(indices[-1] + 1, start + MIN_SAMPLE_GLYPHS)
            samples.append(candidate[start:end] if trim else candidate)
    return samples, remaining


def _crop_sample(pixels: np.ndarray, glyphs: list[LayerGlyph]) -> np.ndarray:
    """Crop `glyphs` at the height of their font, with upright glyphs of a column side by side."""
    left, top, right, bottom = compute_text_box(glyphs)
    first = glyphs[0]
    if all(glyph.is_upright for glyph in glyphs):
        quads = [build_text_quad((g.start, top, g.end, bottom), g.angle) for g in glyphs]
        cells = [np.rot90(rectify_text(pixels, quad, 0), -1) for quad in quads]
        height = min(len(cell) for cell in cells)
        return np.hstack([cell[:height] for cell in cells])
    top = min(top, first.baseline - 0.8 * first.size)
    bottom = max(bottom, first.baseline + 0.2 * first.size)
    crop = rectify_text(pixels, build_text_quad((left, top, right, bottom), first.angle), 0)
    # Pad with the background, because a margin could include a part of the next glyph.
    padding = round(first.size / 4)
    padded = np.empty((len(crop), crop.shape[1] + 2 * padding, 3), np.uint8)
    padded[:] = np.median(crop[[0, -1]], (0, 1))
    padded[:, padding : padding + crop.shape[1]] = crop
    return padded


def _record_sample(
    sample: Sample, recognized: list[Glyph], fonts: dict[str, _FontEvidence]
) -> None:
    """Align the recognized characters with the layer's, and update the evidence of their fonts."""
    expected = [(char, glyph) for glyph in sample for char in _fold_text(glyph.text)]
    actual = [(char, glyph) for glyph in recognized for char in _fold_text(glyph.text)]
    matcher = difflib.SequenceMatcher(
        None, [char for char, _ in expected], [char for char, _ in actual], autojunk=False
    )
    unmatched, contradicted = set[LayerGlyph](), set[LayerGlyph]()
    for operation, start, end, actual_start, actual_end in matcher.get_opcodes():
        if operation != "equal":
            unmatched.update(glyph for _, glyph in expected[start:end])
        if operation == "replace" and end - start == actual_end - actual_start:
            for (_, glyph), (char, reading) in zip(expected[start:end], actual[actual_start:]):
                is_confident = reading.confidence is None or reading.confidence >= MIN_CONFIDENCE
                # An isolated symbol is often recognized as a letter, such as "(" as "C".
                has_context = len(sample) > 1 or glyph.text.isalnum() or char.isdigit()
                is_letter = char.isalnum() and _classify_script(char) != "other"
                if is_confident and has_context and is_letter:
                    contradicted.add(glyph)
    for glyph in sample:
        font, key = fonts[glyph.font_id], (glyph.text, glyph.outline_id)
        script = _classify_script(glyph.text)
        if script != "latin":
            font.sample_counts[script] += 1
            font.error_counts[script] += glyph in (unmatched if script == "wide" else contradicted)
        elif glyph not in unmatched:
            font.confirmed.add(key)
        else:
            font.attempt_counts[key] += 1
            if glyph in contradicted:
                font.contradicted.add(key)
