"""Text detection with word, line and character polygons. This import does not load torch."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from holotext_mm.errors import InputError
from holotext_mm.paths import config_path, weights_path

if TYPE_CHECKING:
    from holotext_mm.recognition.reader import Reader
    from holotext_mm.recognition.results import Reading
    from holotext_mm.redaction.redactor import Redactor
    from holotext_mm.runtime.detector import Detector
    from holotext_mm.runtime.instances import Block, Cell, Char, Line, Table, Word
    from holotext_mm.runtime.results import Result

__version__ = "0.2.0"  # setup.py parses this line, so it must stay a string literal.

# Only this variable stops ONNX Runtime from storing a device ID and uploading events. It is read
# once, at initialization, which torch or a recognizer may trigger before any `Session` exists.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "Block",
    "Cell",
    "Char",
    "Detector",
    "InputError",
    "Line",
    "Reader",
    "Reading",
    "Redactor",
    "Result",
    "Table",
    "Word",
    "config_path",
    "weights_path",
]

# Each class is imported on first use, so that detection does not load recognition and redaction.
_CLASS_MODULES = {
    "Detector": "runtime.detector",
    "Reader": "recognition.reader",
    "Reading": "recognition.results",
    "Redactor": "redaction.redactor",
    "Result": "runtime.results",
    **dict.fromkeys(["Block", "Cell", "Char", "Line", "Table", "Word"], "runtime.instances"),
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # A type checker would otherwise accept any attribute of this module.

    def __getattr__(name: str) -> Any:
        if name not in _CLASS_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_CLASS_MODULES[name]}"), name)
