"""`Reader`: text detection followed by recognition."""

import os
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from holotext_mm.errors import InputError, translate_memory_errors
from holotext_mm.io.images import ImageSource, Page, describe_source
from holotext_mm.recognition.languages import create_tesseract_recognizer
from holotext_mm.recognition.line_recognition import LineLevelRecognition
from holotext_mm.recognition.recognizer import Glyph, LineRecognizer
from holotext_mm.recognition.results import Reading
from holotext_mm.recognition.text_layer import TextLayerReader
from holotext_mm.recognition.word_recognition import Recognizer, WordLevelRecognition
from holotext_mm.runtime.detector import Detector
from holotext_mm.runtime.loading import ModelSource
from holotext_mm.runtime.results import Result


class Reader(Detector):
    """A `Detector` that also recognizes the text, and returns a `Reading` for each page.

    Args:
        model: "base" (the default), "lite", or the path of an exported detector.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of CPU threads. The default is one per usable core.
        quads: Return quadrilaterals only, also for curved text.
        min_score: The minimum detection score, in [0, 1]. The default is the model's thresholds.
        recogniser: The ONNX file of a PP-OCR recognizer, or a callable. A callable receives the
            (H, W, 3) RGB crops of a page's words, and returns a text or a (text, confidence) pair
            for each. The default is the model bundled with RapidOCR.
        lang: Tesseract language codes joined by "+", such as "rus+eng". Tesseract recognizes
            the languages that the default recognizer cannot spell.
        force_ocr: Whether to recognize every PDF page, and ignore its text layer.
    """

    def __init__(
        self,
        model: ModelSource = None,
        device: str = "cpu",
        threads: int | None = None,
        quads: bool = False,
        min_score: float | None = None,
        *,
        recogniser: str | os.PathLike[str] | Recognizer | None = None,
        lang: str | None = None,
        force_ocr: bool = False,
    ) -> None:
        if callable(recogniser) and lang is not None:
            raise InputError(f"lang must be None if recogniser is a callable, got {lang!r}")
        tesseract = create_tesseract_recognizer(lang)
        super().__init__(model, device, threads, quads, min_score)
        self.uses_text_layer = not force_ocr
        self._text_layer_reader = TextLayerReader()
        self._recognition: WordLevelRecognition | LineLevelRecognition = (
            WordLevelRecognition(recogniser)
            if callable(recogniser)
            else LineLevelRecognition(LineRecognizer(recogniser, device, threads), tesseract)
        )

    @property
    def characters(self) -> frozenset[str] | None:
        """Every character that recognition can output, or None for a callable `recogniser`."""
        return self._recognition.characters

    def can_spell(self, text: str) -> bool:
        """Return whether every character of `text` in NFC, except whitespace, can be output."""
        required_chars = "".join(unicodedata.normalize("NFC", text).split())
        return self.characters is None or self.characters.issuperset(required_chars)

    def detect_page(self, page: Page) -> Reading:
        """Return the text of one decoded page, from its text layer where that is correct."""
        if page.text_layer is None or not self.uses_text_layer:
            return self.recognize_page(page)
        with translate_memory_errors(describe_source(page.path, page.number)):
            return self._text_layer_reader.read_page(
                page, page.text_layer, self.recognize_page, self.recognize_crops
            )

    def recognize_page(self, page: Page) -> Reading:
        """Detect and recognize the text in the pixels of `page`, without its text layer."""
        return self.recognize_result(super().detect_page(page))

    def list_page_readings(self, page: Page) -> list[Reading]:
        """Return `recognize_page(page)`, followed with `lang` by each recognizer's own reading."""
        result = super().detect_page(page)
        with translate_memory_errors(describe_source(result.path, result.page)):
            return self._recognition.list_readings(result)

    def recognize_result(self, result: Result) -> Reading:
        """Recognize the text of existing detections."""
        with translate_memory_errors(describe_source(result.path, result.page)):
            return self._recognition.recognize_result(result)

    def recognize_crops(self, crops: Sequence[np.ndarray]) -> list[list[Glyph]]:
        """Return the glyphs of each upright (H, W, 3) RGB line crop, without using Tesseract."""
        return self._recognition.recognize_crops(crops)

    if TYPE_CHECKING:  # Inherited from Detector; redeclared for the return type of `detect_page`.

        def __call__(self, image: ImageSource) -> Reading: ...

        def pages(
            self, image: ImageSource, pages: Container[int] | None = None, dpi: float | None = None
        ) -> Iterator[Reading]: ...

        def map(
            self, sources: Iterable[ImageSource], *args: Any, **options: Any
        ) -> Iterator[Any]: ...
