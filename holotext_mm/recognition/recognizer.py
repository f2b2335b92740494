"""A PP-OCR line recognizer: characters with their positions, confidences and runner-ups."""

import functools
import importlib.util
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.runtime.session import Session, count_usable_cores

REQUIRED_PACKAGES = ("rapidocr", "onnx", "bidi")  # The import names of the `read` extra.
DEFAULT_MODEL_PATH = "models/PP-OCRv6_rec_small.onnx"  # Relative to the rapidocr package.
DEFAULT_INPUT_HEIGHT = 48  # In pixels, for a model with a dynamic input height.
WIDTH_SCALE = 1.1  # Crops are widened: a narrow letter that covers too few columns is dropped.
MAX_ASPECT_RATIO = 200  # Of a crop. Memory use is quadratic in its width.
BLANK_CLASS = 0
SPECIAL_CLASS_COUNT = 2  # The CTC blank and the space, which a character list omits.
MAX_ALTERNATIVE_COUNT = 4
MIN_ALTERNATIVE_PROBABILITY = 0.005

# The int8 pass narrows wide characters to FAST_CHAR_WIDTH pixels, down to MIN_WIDTH_SCALE.
FAST_CHAR_WIDTH = 22
FAST_MARGIN_WIDTH = 8
MIN_WIDTH_SCALE = 0.75
# One character below MIN_FAST_CONFIDENCE sends a crop to the float32 model, unless the crop has
# more than MAX_FALLBACK_CHAR_COUNT characters: that costs much and gained no words on validation.
MIN_FAST_CONFIDENCE = 0.7
MAX_FALLBACK_CHAR_COUNT = 25


class Glyph(NamedTuple):
    """A recognized character, or a cluster or word that is already in logical order.

    Attributes:
        text: The recognized text.
        confidence: In [0, 1], or None if the recognizer gives none.
        position: The center, as a fraction of the crop width. `Reader` converts it to pixels
            along the line.
        follows_space: Whether a space precedes the glyph.
        alternatives: The plausible runner-up characters, most probable first.
    """

    text: str
    confidence: float | None
    position: float
    follows_space: bool
    alternatives: str = ""


class LineRecognizer:
    """A PP-OCR recognizer in ONNX format.

    Args:
        path: The ONNX file, or None for the model bundled with RapidOCR. Its character list is in
            its metadata, or in a .txt file of the same stem.
        device: "cpu", "cuda" or "cuda:N".
        threads: The number of crops recognized concurrently, or None for one per usable core.

    Attributes:
        characters: Every character that it can output, including the space.
    """

    def __init__(
        self, path: str | os.PathLike[str] | None, device: str, threads: int | None
    ) -> None:
        default_path = _find_default_model()
        model_path = default_path if path is None else Path(path)
        try:
            self._session = Session(model_path.read_bytes(), device, 1)
            inference_session = self._session.inference_session
        except (InputError, MemoryError, ImportError):
            raise
        except Exception as error:  # ONNX Runtime's errors have no common base class.
            cause = getattr(error, "strerror", None) or "not an ONNX file"
            raise InputError(f"{model_path}: {cause}") from error
        _check_shapes(inference_session, model_path)
        self._class_texts = ["", *_read_character_list(inference_session, model_path), " "]
        self.characters = frozenset("".join(self._class_texts))

        model_input = inference_session.get_inputs()[0]
        height = model_input.shape[2]
        self._input_name = model_input.name
        self._input_height = height if isinstance(height, int) else DEFAULT_INPUT_HEIGHT
        # The int8 pass is validated on the default model only, and a GPU does not run it.
        self._has_fast_pass = path is None and device == "cpu"
        self._thread_count = threads or count_usable_cores()
        self._active_thread_ids: set[int] = set()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict(_active_thread_ids=set())

    def __call__(
        self, crops: Sequence[np.ndarray], char_counts: Sequence[int] | None = None
    ) -> list[list[Glyph]]:
        """Return the non-space characters of each crop, from left to right.

        Crops are neither batched nor padded to a common width. That is no faster on a CPU, and
        the text of a line would depend on the other lines.

        Args:
            crops: Upright (H, W, 3) RGB images of one line each.
            char_counts: The detector's character count for each crop. Given these, a faster int8
                model recognizes the crops first.
        """
        fast_session = _load_fast_session() if self._has_fast_pass and char_counts else None
        recognize = functools.partial(self._recognize_crop, fast_session)
        self._active_thread_ids.add(threading.get_ident())
        try:
            # One crop is too small to parallelize, so each worker recognizes separate crops.
            worker_count = max(self._thread_count // len(self._active_thread_ids), 1)
            with ThreadPoolExecutor(worker_count) as pool:
                return list(pool.map(recognize, crops, char_counts or [0] * len(crops)))
        finally:
            self._active_thread_ids.discard(threading.get_ident())

    def _recognize_crop(
        self, fast_session: Session | None, crop: np.ndarray, char_count: int
    ) -> list[Glyph]:
        natural_width = self._input_height * crop.shape[1] / crop.shape[0]
        width = WIDTH_SCALE * natural_width
        if fast_session is not None and char_count:
            needed_width = FAST_CHAR_WIDTH * char_count + FAST_MARGIN_WIDTH
            fast_width = min(max(needed_width, MIN_WIDTH_SCALE * natural_width), width)
            glyphs = self._run_model(fast_session, crop, fast_width)
            is_confident = all((glyph.confidence or 0) >= MIN_FAST_CONFIDENCE for glyph in glyphs)
            if is_confident or char_count > MAX_FALLBACK_CHAR_COUNT:
                return glyphs
        return self._run_model(self._session, crop, width)

    def _run_model(self, session: Session, crop: np.ndarray, width: float) -> list[Glyph]:
        """Recognize `crop`, resized to the model's input height and `width` pixels."""
        height = self._input_height
        width = max(round(min(width, MAX_ASPECT_RATIO * height)), 1)
        interpolation = cv2.INTER_AREA if crop.shape[0] > 2 * height else cv2.INTER_LINEAR
        bgr_crop = cv2.resize(crop, (width, height), interpolation=interpolation)[..., ::-1]
        batch = np.zeros((1, 3, height, max(width, height)), np.float32)
        batch[0, :, :, :width] = bgr_crop.transpose(2, 0, 1) / np.float32(127.5) - 1
        probabilities = session.run(**{self._input_name: batch})[0][0]
        return decode_ctc(probabilities, self._class_texts, batch.shape[3] / width)


def decode_ctc(
    probabilities: np.ndarray, class_texts: Sequence[str], position_scale: float = 1
) -> list[Glyph]:
    """Decode CTC output greedily.

    Args:
        probabilities: (column_count, class_count) probabilities. Class 0 is the blank.
        class_texts: The text of each class.
        position_scale: The width of the model's padded input divided by that of the crop.
    """
    classes = probabilities.argmax(1)
    best_probabilities = probabilities[np.arange(len(classes)), classes]
    run_starts = np.flatnonzero(np.diff(classes, prepend=-1)).tolist()
    glyphs: list[Glyph] = []
    follows_space = False
    for start, end in zip(run_starts, [*run_starts[1:], len(classes)]):
        if classes[start] == BLANK_CLASS:
            continue
        text = class_texts[classes[start]]
        if text.strip():
            column = start + int(best_probabilities[start:end].argmax())
            confidence = min(float(best_probabilities[column]), 1)
            position = (start + 0.5) / len(classes) * position_scale
            alternatives = _find_alternatives(probabilities[column], confidence, class_texts)
            glyphs.append(Glyph(text, confidence, position, follows_space, alternatives))
        follows_space = not text.strip()
    return glyphs


def _find_alternatives(
    probabilities: np.ndarray, confidence: float, class_texts: Sequence[str]
) -> str:
    """Return the runner-up characters of one column, given its (class_count,) probabilities."""
    if confidence > 1 - MIN_ALTERNATIVE_PROBABILITY:
        return ""
    classes = np.flatnonzero(probabilities >= MIN_ALTERNATIVE_PROBABILITY)
    runner_ups = classes[np.argsort(-probabilities[classes], kind="stable")[1:]]
    return "".join(class_texts[index].strip() for index in runner_ups)[:MAX_ALTERNATIVE_COUNT]


def _find_default_model() -> Path:
    """Return the path of RapidOCR's recognizer without importing RapidOCR, which is slow."""
    packages = [importlib.util.find_spec(name) for name in REQUIRED_PACKAGES]
    if not all(packages) or packages[0] is None or packages[0].origin is None:
        raise InputError(
            'text recognition requires RapidOCR, onnx and python-bidi: pip install ".[read]"'
        )
    return Path(packages[0].origin).parent / DEFAULT_MODEL_PATH


@functools.cache
def _load_fast_session() -> Session:
    """Return the default model in int8. It is built on first use, and shared by all readers."""
    from holotext_mm.recognition.quantization import quantize_recognizer  # It imports onnx.

    session = Session(quantize_recognizer(_find_default_model().read_bytes()), "cpu", 1)
    _ = session.inference_session  # Otherwise each worker thread would create one.
    return session


def _check_shapes(inference_session: Any, model_path: Path) -> None:
    """Raise InputError unless the model is a recognizer with a dynamic input width."""
    tensors = (*inference_session.get_inputs(), inference_session.get_outputs()[0])
    shapes = [tensor.shape for tensor in tensors]
    if [len(shape) for shape in shapes] != [4, 3] or shapes[0][1] != 3:
        raise InputError(
            f"{model_path} is not a PP-OCR recogniser: it must map (N, 3, H, W) to "
            f"(N, columns, classes), got the shapes {shapes}"
        )
    width = shapes[0][3]
    if isinstance(width, int) and width > 0:
        raise InputError(
            f"{model_path} must have a dynamic input width to recognise lines, got {width}"
        )


def _read_character_list(inference_session: Any, model_path: Path) -> list[str]:
    """Return the characters in the model's metadata, or in the .txt file of the same stem."""
    text = inference_session.get_modelmeta().custom_metadata_map.get("character")
    if text is None:
        list_path = model_path.with_suffix(".txt")
        if not list_path.is_file():
            raise InputError(f"{model_path} contains no character list: write one to {list_path}")
        try:
            text = list_path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"{list_path} must be a readable UTF-8 file: {error}") from error
    characters = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    class_count = inference_session.get_outputs()[0].shape[2]
    if isinstance(class_count, int) and class_count != len(characters) + SPECIAL_CLASS_COUNT:
        raise InputError(
            f"{model_path} has {class_count - SPECIAL_CLASS_COUNT} characters, "
            f"but its character list has {len(characters)}"
        )
    return characters
