"""Reading of text and JSON files, with the file name and line number in error messages."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from holotext_mm.errors import InputError

DEEP_NESTING_MESSAGE = "the data is nested too deeply"


@contextmanager
def locate_errors(location: object) -> Iterator[None]:
    """Re-raise the exceptions that malformed data causes as InputErrors prefixed by `location`."""
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{location}: {DEEP_NESTING_MESSAGE}") from None
    except KeyError as error:
        raise InputError(f"{location}: {error} is missing") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{location}: unexpected structure ({error})") from error
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"{location}: {getattr(error, 'strerror', None) or error}") from error


def read_text(path: Path, errors: str = "strict") -> str:
    """Read a UTF-8 file and drop its byte order mark. `errors` is the codec's error handler."""
    with locate_errors(path):
        try:
            return path.read_text("utf-8-sig", errors)
        except UnicodeDecodeError as error:
            line_number = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}:{line_number}: not UTF-8; save the file as UTF-8") from error


def read_json(path: Path) -> Any:
    """Parse a UTF-8 JSON file. Raises InputError if it is unreadable or malformed."""
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: invalid JSON: {error.msg}") from error
    except RecursionError:
        raise InputError(f"{path}: {DEEP_NESTING_MESSAGE}") from None
