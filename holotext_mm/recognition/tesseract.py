"""Tesseract's line recognizer, run as a subprocess on our line crops."""

import io
import os
import re
import shutil
import struct
import subprocess
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from holotext_mm.errors import InputError
from holotext_mm.recognition.bidi_order import count_directional_chars, reorder_tokens
from holotext_mm.recognition.quality import compute_mean_confidence
from holotext_mm.recognition.recognizer import Glyph

LANGUAGE_PATTERN = re.compile(r"(script/)?[A-Za-z][A-Za-z0-9]{2}[A-Za-z0-9_]{0,37}")
# Page segmentation modes. The first finds the baseline itself, and fails on some lines.
SINGLE_LINE_MODE, RAW_LINE_MODE = "7", "13"
HIGH_CONFIDENCE = 0.85  # A line below it is recognized in the raw mode too.
SETTINGS = (
    *("tessedit_create_tsv=1", "tessedit_create_txt=1", "preserve_interword_spaces=1"),
    "tessedit_do_invert=0",  # `_normalize_crop` sets the polarity.
)
CROP_HEIGHT = 48  # In pixels.
CROP_PADDING = 8  # White pixels on every side. Tesseract drops ink that touches the border.
RAW_LINE_TRIM = 4  # Rows of margin. The raw mode needs the text to fill the crop's height.
MAX_CROP_WIDTH = 16000  # Tesseract stores coordinates in 16 bits.
BASE_TIMEOUT = 60  # Seconds per call.
TIMEOUT_PER_CROP = 5  # Seconds.
LSTM_UNICHARSET_INDEX = 21  # TESSDATA_LSTM_UNICHARSET in Tesseract's tessdatamanager.h.
SPECIAL_UNICHAR_COUNT = 3  # "NULL" (the space), "Joined" and "|Broken|0|1".
TSV_WORD_LEVEL = "5"
POLYTONIC_LETTER = re.compile("[\u1f00-\u1fb4\u1fc2-\u1fc7\u1fd0-\u1fd7\u1fe0-\u1fe3\u1ff2-\u1ff7]")
DIRECTION_MARKS = dict.fromkeys(map(ord, "\u200e\u200f"))


class TesseractWord(NamedTuple):
    """A word of Tesseract's output. `left` and `width` are in pixels."""

    left: int
    width: int
    text: str
    confidence: float
    follows_space: bool


def parse_language_codes(lang: str) -> list[str]:
    """Split a value such as "rus+eng" into its distinct codes, or raise InputError."""
    if not isinstance(lang, str) or not all(map(LANGUAGE_PATTERN.fullmatch, lang.split("+"))):
        raise InputError(
            'lang must be Tesseract language codes of three letters, joined by "+", such as '
            f'"rus+eng", got {lang!r}'
        )
    return list(dict.fromkeys(lang.split("+")))


class TesseractRecognizer:
    """Recognizes line crops with the `tesseract` program, in at most two calls for all crops.

    Args:
        codes: The language codes of the models to use.

    Attributes:
        characters: Every character that the models can output.

    Raises:
        InputError: The program or a model is not installed.
    """

    def __init__(self, codes: Sequence[str]) -> None:
        self._lang = "+".join(codes)
        self._is_monotonic_greek = "ell" in codes and "grc" not in codes
        if shutil.which("tesseract") is None:
            packages = " ".join(map(_get_package_name, codes))
            raise InputError(
                f"lang {self._lang!r} requires the tesseract program. "
                f"On Debian or Ubuntu: apt install tesseract-ocr {packages}"
            )
        heading, _, listing = _run_tesseract(["--list-langs"]).partition("\n")
        if missing_codes := [code for code in codes if code not in listing.split()]:
            packages = " ".join(map(_get_package_name, missing_codes))
            raise InputError(
                f"lang: Tesseract has no model for {'+'.join(missing_codes)!r}, only for "
                f"{', '.join(listing.split()) or 'no language'}. "
                f"On Debian or Ubuntu: apt install {packages}"
            )
        if (directory := re.search('"(.*)"', heading)) is None:
            raise InputError("lang requires Tesseract 5 or later, but an older one is installed")
        model_paths = [Path(directory[1], f"{code}.traineddata") for code in codes]
        self.characters = frozenset(" ").union(*map(_read_model_characters, model_paths))

    def __call__(
        self, crops: Sequence[np.ndarray], char_counts: Sequence[int] | None = None
    ) -> list[list[Glyph]]:
        """Return the glyphs of each (H, W, 3) RGB crop in visual order. Ignores `char_counts`."""
        lines = [_normalize_crop(crop) for crop in crops]
        predictions = self._recognize_images(lines, SINGLE_LINE_MODE, CROP_PADDING)
        confidences = list(map(compute_mean_confidence, predictions))
        indices = [index for index, value in enumerate(confidences) if value < HIGH_CONFIDENCE]
        trimmed_lines = [lines[index][RAW_LINE_TRIM:-RAW_LINE_TRIM] for index in indices]
        for index, glyphs in zip(indices, self._recognize_images(trimmed_lines, RAW_LINE_MODE, 0)):
            if compute_mean_confidence(glyphs) > confidences[index]:
                predictions[index] = glyphs
        return predictions

    def _recognize_images(
        self, images: Sequence[np.ndarray], mode: str, padding: int
    ) -> list[list[Glyph]]:
        """Recognize gray `images` in one call, with `padding` white pixels around each."""
        if not images:
            return []
        pages = [Image.fromarray(np.pad(image, padding, constant_values=255)) for image in images]
        tiff = io.BytesIO()
        pages[0].save(tiff, "TIFF", save_all=True, append_images=pages[1:], dpi=(300, 300))
        arguments = ["stdin", "stdout", "-l", self._lang, "--psm", mode]
        arguments += [argument for setting in SETTINGS for argument in ("-c", setting)]
        output = _run_tesseract(arguments, tiff.getvalue(), len(images))
        if self._is_monotonic_greek:
            output = POLYTONIC_LETTER.sub(_convert_to_monotonic, output)
        return [
            _convert_to_glyphs(words, padding, image.shape[1])
            for words, image in zip(parse_tesseract_output(output, len(images)), images)
        ]


def parse_tesseract_output(output: str, crop_count: int) -> list[list[TesseractWord]]:
    """Return the words of each crop, from TSV rows interleaved with plain text.

    The TSV has the boxes and confidences, but it splits Korean words into syllables. Only the
    plain text has the spaces.
    """
    rows = [row.split("\t") for row in output.translate(DIRECTION_MARKS).split("\n")]
    plain_text = "\n".join(row[0] for row in rows if len(row) == 1)
    crop_words: list[list[TesseractWord]] = [[] for _ in range(crop_count)]
    offset = 0
    for row in rows:
        if len(row) == 1 or row[0] != TSV_WORD_LEVEL or not row[-1].strip():
            continue
        _, page_number, *_, left, _, width, _, confidence, text = map(str.strip, row)
        follows_space = offset == 0 or not plain_text.startswith(text, offset)
        offset = max(plain_text.find(text, offset), offset) + len(text)
        text = unicodedata.normalize("NFC", text)
        word = TesseractWord(int(left), int(width), text, float(confidence) / 100, follows_space)
        crop_words[int(page_number) - 1].append(word)
    return crop_words


def _convert_to_monotonic(match: re.Match[str]) -> str:
    """Replace a polytonic vowel, which the Modern Greek model confuses with a monotonic one."""
    vowel = unicodedata.normalize("NFD", match[0])[0]
    return vowel if vowel.isupper() else unicodedata.normalize("NFC", f"{vowel}\u0301")


def _get_package_name(code: str) -> str:
    """Return the Debian package of a language. Those of script models use ISO 15924 codes."""
    if code.startswith("script/"):
        return "tesseract-ocr-all"
    return f"tesseract-ocr-{code.lower().replace('_', '-')}"


def _run_tesseract(arguments: Sequence[str], stdin: bytes = b"", crop_count: int = 0) -> str:
    """Return Tesseract's standard output, or raise InputError."""
    try:
        process = subprocess.run(
            ["tesseract", *arguments],
            input=stdin,
            capture_output=True,
            check=False,
            env=os.environ | dict(OMP_THREAD_LIMIT="1"),  # Pages already run in parallel.
            timeout=BASE_TIMEOUT + TIMEOUT_PER_CROP * crop_count,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"tesseract failed: {error}") from error
    if process.returncode:
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"tesseract exited with status {process.returncode}: {last_line}")
    return process.stdout.decode(errors="replace").replace("\r\n", "\n")


def _read_model_characters(path: Path) -> set[str]:
    """Return the characters in the LSTM unicharset of a .traineddata file.

    The file starts with an int32 component count and one int64 offset per component. A unicharset
    is a line with the entry count, and then one line per entry, which starts with its text.
    """
    try:
        with path.open("rb") as file:
            file.seek(4 + 8 * LSTM_UNICHARSET_INDEX)
            file.seek(*struct.unpack("<q", file.read(8)))
            entries = [file.readline().split()[0].decode() for _ in range(int(file.readline()))]
    except (OSError, ValueError, IndexError, struct.error) as error:
        raise InputError(f"{path} is not a Tesseract LSTM model: {error}") from error
    return set("".join(entries[SPECIAL_UNICHAR_COUNT:]))


def _normalize_crop(crop: np.ndarray) -> np.ndarray:
    """Convert an RGB crop to dark text on a light background, CROP_HEIGHT pixels high."""
    gray = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    width = min(max(round(CROP_HEIGHT * gray.shape[1] / len(gray)), 1), MAX_CROP_WIDTH)
    interpolation = cv2.INTER_AREA if len(gray) > CROP_HEIGHT else cv2.INTER_CUBIC
    gray = cv2.resize(gray, (width, CROP_HEIGHT), interpolation=interpolation)
    if np.median(gray[[0, -1]]) < gray.mean():  # The top and bottom rows are background.
        gray = 255 - gray
    # Tesseract binarizes with one threshold, so uneven light is divided out.
    window = (2 * CROP_HEIGHT + 1, 1)
    column_levels = np.sort(gray, 0)[None, -CROP_HEIGHT // 4]
    background = cv2.morphologyEx(column_levels, cv2.MORPH_CLOSE, np.ones(window[::-1], np.uint8))
    flattened = gray * (255 / cv2.blur(background, window).clip(1))
    return flattened.clip(0, 255).astype(np.uint8)


def _convert_to_glyphs(words: Sequence[TesseractWord], padding: int, width: int) -> list[Glyph]:
    """Split the logically ordered words of a crop of `width` pixels into glyphs in visual order.

    In a line with right-to-left letters, each word stays one glyph, and a space separates all
    words: Tesseract's plain text omits the last one.
    """
    is_bidirectional = count_directional_chars("".join(word.text for word in words))[0] > 0
    tokens: list[tuple[str, float]] = []  # Text and confidence.
    positions = []
    for word in words:
        if tokens and (word.follows_space or is_bidirectional):
            tokens.append((" ", 0))
        clusters = [word.text] if is_bidirectional else _split_clusters(word.text)
        tokens += [(cluster, word.confidence) for cluster in clusters]
        fractions = (np.arange(len(clusters)) + 0.5) / len(clusters)
        positions += ((word.left - padding + fractions * word.width) / width).tolist()
    # Tesseract's boxes are less reliable than its word order, so they do not change that order.
    sorted_positions = iter(sorted(positions))
    glyphs, follows_space = [], False
    for index, text in reorder_tokens([text for text, _ in tokens]):
        if text != " ":
            glyphs.append(Glyph(text, tokens[index][1], next(sorted_positions), follows_space))
        follows_space = text == " "
    return glyphs


def _split_clusters(text: str) -> list[str]:
    """Split `text` into base characters, each with the combining marks that follow it."""
    clusters: list[str] = []
    for char in text:
        if clusters and unicodedata.category(char).startswith("M"):
            clusters[-1] += char
        else:
            clusters.append(char)
    return clusters
