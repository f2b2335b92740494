"""`Redactor`: cover or erase all text, or the words that patterns match."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from holotext_mm.errors import InputError, translate_memory_errors
from holotext_mm.io.images import ImageSource, Page, decode_pages, describe_source
from holotext_mm.recognition.reader import Reader
from holotext_mm.recognition.results import Reading, ReadLine, ReadWord
from holotext_mm.recognition.unread_text import (
    MAX_RECOGNIZED_RATIO,
    MIN_CHAR_COUNT,
    MIN_DETECTION_SCORE,
    describe_unread_lines,
)
from holotext_mm.recognition.word_recognition import Recognizer
from holotext_mm.redaction.all_text import find_all_text
from holotext_mm.redaction.high_recall import build_high_recall_pipeline
from holotext_mm.redaction.inpainting import erase_text
from holotext_mm.redaction.masks import RedactionAreas
from holotext_mm.redaction.page_matches import Match, PageMatches
from holotext_mm.runtime.loading import FromCheckpointMixin, ModelSource, load_model

if TYPE_CHECKING:
    from holotext_mm.redaction.search import DocumentSearch

Pattern = str | re.Pattern[str]

# The minimum detection score, and the minimum probability in the region map. Erasing uses higher
# thresholds: its purpose is a clean image, which false positives would damage.
COVER_MIN_SCORE, COVER_REGION_THRESHOLD = 0.3, 0.2
ERASE_MIN_SCORE, ERASE_REGION_THRESHOLD = 0.5, 0.5
SEARCH_PACKAGES = ("regex", "stdnum")  # The import names of packages in the `read` extra.


class RedactedPage(NamedTuple):
    """The result for one page. The last three fields are only set when patterns are searched.

    Attributes:
        page: The original.
        pixels: The redacted (H, W, 3) uint8 RGB image.
        mask: (H, W) bool, the pixels that black boxes cover.
        matches: The matches on the page.
        reading: All text of the original, including the redacted words.
        remaining_words: The words of `reading` that were not redacted.
    """

    page: Page
    pixels: np.ndarray
    mask: np.ndarray
    matches: Sequence[Match] = ()
    reading: Reading | None = None
    remaining_words: Sequence[ReadWord] = ()

    def describe_unsearched_text(self) -> str | None:
        """Return a message if the page has lines that could not be recognized, otherwise None."""
        lines = list(filter(_is_unsearchable, self.reading.lines)) if self.reading else []
        if not lines:
            return None
        return (
            f"{describe_source(self.page.path, self.page.number)}: matches may remain legible: "
            f"{describe_unread_lines(lines)}"
        )


class Redactor(FromCheckpointMixin):
    """Covers the text of an image with black, or erases it. An instance is thread-safe.

    Args:
        model: "base" (the default), "lite", or the path of an exported detector.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of CPU threads. The default is one per usable core.
        min_score: One score threshold in [0, 1] for all detections. By default low-confidence
            detections are added to those at the model's thresholds.
        match: One or more regular expressions. If given, only matching words are redacted.
        preset: One or more of "email", "phone", "card" and "iban", which act like `match`.
        erase: Inpaint the text instead of covering it.
        recogniser: The recognizer for `match` and `preset`, as in `Reader`.
        lang: The languages for `match` and `preset`, as in `Reader`.

    Raises:
        InputError: A pattern is invalid, or has characters that the recognizer cannot produce.
    """

    def __init__(
        self,
        model: ModelSource = None,
        device: str = "cpu",
        threads: int | None = None,
        min_score: float | None = None,
        *,
        match: Pattern | Iterable[Pattern] | None = None,
        preset: str | Iterable[str] | None = None,
        erase: bool = False,
        recogniser: str | os.PathLike[str] | Recognizer | None = None,
        lang: str | None = None,
    ) -> None:
        self._should_erase = erase
        self._search = None if match is None and preset is None else _create_search(match, preset)
        if self._search:
            self._reader = Reader(model, device, threads, recogniser=recogniser, lang=lang)
            self._model = self._reader._model
            if self._reader.characters is not None:
                self._search.check_recognizable(self._reader.characters)
        else:
            for name, value in dict(recogniser=recogniser, lang=lang).items():
                if value is not None:
                    raise InputError(f"{name} requires match or preset, got {name}={value!r} alone")
            self._model = load_model(model, device, threads)
        if "region" not in self._model.output_names:
            raise InputError("redaction needs a config with model.scales, got model.scales=None")
        if min_score is None:
            low_score = ERASE_MIN_SCORE if erase else COVER_MIN_SCORE
            self._model.pipeline = build_high_recall_pipeline(self._model.pipeline, low_score)
        else:
            self._model.pipeline = self._model.pipeline.with_min_score(min_score)

    @property
    def pattern_names(self) -> list[str]:
        """Each value that `Match.pattern` can have: the regular expressions, then the presets."""
        return self._search.pattern_names if self._search else []

    def __call__(self, image: ImageSource) -> np.ndarray:
        """Return a redacted (H, W, 3) uint8 RGB copy of `image`, any input of `Detector`.

        Warns:
            RuntimeWarning: Lines could not be recognized, so they were not searched.
        """
        return self._redact_single_page(image).pixels

    def mask(self, image: ImageSource) -> np.ndarray:
        """Return the (H, W) bool mask of the pixels of `image` that black boxes would cover."""
        return self._redact_single_page(image).mask

    def analyze_page(self, page: Page) -> RedactedPage | PageMatches:
        """Run the networks on one page. The result is input for `redact_pages`."""
        if self._search is None:
            threshold = ERASE_REGION_THRESHOLD if self._should_erase else COVER_REGION_THRESHOLD
            with self._model.session.track_active_thread():
                areas = find_all_text(self._model, page.pixels, threshold, not self._should_erase)
            return self._apply_areas(page, areas)
        # A text layer is exact in any script, but only recognition is certain to see the pixels.
        readings = self._reader.list_page_readings(page)
        if page.text_layer and page.text_layer.is_visible.any():
            readings.insert(0, self._reader.detect_page(page))
        return PageMatches(readings, page.text_layer)

    def redact_pages(self, analyzed_pages: Iterable[tuple[Page, Any]]) -> Iterator[RedactedPage]:
        """Redact one document, given `(page, analyze_page(page))` for its pages in order.

        Raises:
            InputError: A pattern exceeded its timeout.
        """
        if self._search is None:
            yield from (redacted for _, redacted in analyzed_pages)
            return
        for page, matches in self._search.search_pages(analyzed_pages):
            with translate_memory_errors(describe_source(page.path, page.number)):
                redacted = self._apply_areas(page, matches.build_areas())
            yield redacted._replace(
                matches=matches.list_matches(),
                reading=matches.reading,
                remaining_words=matches.list_remaining_words(redacted.mask),
            )

    def _redact_single_page(self, image: ImageSource) -> RedactedPage:
        page = next(decode_pages(image, text_layer=self._search is not None))
        if page.page_count > 1:
            raise InputError(f"{describe_source(image)}: this file has several pages")
        with translate_memory_errors(describe_source(image)):
            [redacted] = self.redact_pages([(page, self.analyze_page(page))])
        if message := redacted.describe_unsearched_text():
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        return redacted

    def _apply_areas(self, page: Page, areas: RedactionAreas) -> RedactedPage:
        if self._should_erase:
            pixels = erase_text(page.pixels, areas.polygons, areas.protected_mask)
        else:
            pixels = page.pixels * ~areas.mask[..., None]
        return RedactedPage(page, pixels, areas.mask)


def _is_unsearchable(line: ReadLine) -> bool:
    """Return whether `line` lost its text. Unlike `Reader`, count even one short line."""
    is_text = line.score >= MIN_DETECTION_SCORE and len(line.chars) >= MIN_CHAR_COUNT
    recognized_count = len(line.text.replace(" ", ""))
    return line.is_unread or (
        is_text and recognized_count <= MAX_RECOGNIZED_RATIO * len(line.chars)
    )


def _create_search(
    match: Pattern | Iterable[Pattern] | None, preset: str | Iterable[str] | None
) -> "DocumentSearch":
    try:
        from holotext_mm.redaction.search import DocumentSearch
    except ModuleNotFoundError as error:
        if error.name not in SEARCH_PACKAGES:
            raise
        raise InputError(f'match and preset require {error.name}: pip install ".[read]"') from error
    return DocumentSearch(match, preset)
