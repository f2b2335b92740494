"""Recognition of a page word by word, with a callable that the user supplies."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.recognition.line_recognition import build_reading
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.results import Reading
from holotext_mm.recognition.text_decoding import join_word_glyphs, replace_unprintable
from holotext_mm.runtime.results import Result

Recognizer = Callable[[list[np.ndarray]], Sequence[str | tuple[str, float]]]

CONFIDENCE_TOLERANCE = 1e-4  # Floating-point sums can push a confidence slightly above 1.


class WordLevelRecognition:
    """Passes word crops to a callable: most recognizers take one word and give no positions."""

    characters = None  # A callable does not declare its characters.

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self._lock = threading.Lock()  # `map` uses threads; the callable may not be thread-safe.

    def __reduce__(self) -> tuple[Any, ...]:
        return WordLevelRecognition, (self._recognizer,)

    def recognize_crops(self, crops: Sequence[np.ndarray]) -> list[list[Glyph]]:
        """Return one glyph with all the text of each crop, or none if the text is empty."""
        if not crops:
            return []
        with self._lock:
            predictions = self._recognizer(list(crops))
        requirement = f"recogniser must return one text for each of {len(crops)} crops"
        if isinstance(predictions, str):
            raise InputError(f"{requirement}, got the string {predictions!r}")
        predictions = list(predictions)
        if len(predictions) != len(crops):
            raise InputError(f"{requirement}, got {len(predictions)}")
        return [[glyph] if glyph.text else [] for glyph in map(_parse_prediction, predictions)]

    def recognize_result(self, result: Result) -> Reading:
        """Recognize the words of `result`."""
        word_glyphs = dict(zip(result.words, self.recognize_crops(result.crops("word"))))
        page_glyphs = [
            join_word_glyphs([word_glyphs[word] for word in line.words]) for line in result.lines
        ]
        return build_reading(result, page_glyphs, set(), set())

    def list_readings(self, result: Result) -> list[Reading]:
        """Return the only reading of `result` in a list."""
        return [self.recognize_result(result)]


def _parse_prediction(prediction: Any) -> Glyph:
    """Convert a callable's prediction for one word to a single glyph that holds all its text."""
    match prediction:
        case str(text):
            return Glyph(replace_unprintable(text).strip(), None, 0, False)
        case (str(text), confidence) if 0 <= confidence <= 1 + CONFIDENCE_TOLERANCE:
            return Glyph(replace_unprintable(text).strip(), min(float(confidence), 1), 0, False)
    raise InputError(
        "recogniser must return a text or a (text, confidence in [0, 1]) pair for each crop, "
        f"got {prediction!r}"
    )
