"""Exceptions whose messages are shown to the user without a traceback."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# OpenCV and ONNX Runtime have no exception type for a failed allocation, so match the message.
ALLOCATION_ERROR_PATTERN = re.compile(
    r"Failed to allocate|bad[_ ]alloc|Insufficient memory|out of memory"
)


class InputError(ValueError):
    """A file, directory or option is invalid. The message names it and states the cause."""


@contextmanager
def translate_memory_errors(image_name: str) -> Iterator[None]:
    """Re-raise any library's allocation failure as a MemoryError that names `image_name`."""
    try:
        yield
    except (InputError, OSError):  # Their messages contain file names, which could match.
        raise
    except Exception as error:
        if isinstance(error, MemoryError) or ALLOCATION_ERROR_PATTERN.search(str(error)):
            raise MemoryError(f"{image_name}: ran out of memory") from error
        raise


def format_suggestion(name: str, candidates: Iterable[str], cutoff: float = 0.75) -> str:
    """Suggest the candidate most similar to `name`, or return "" if none reaches `cutoff`."""
    matches = difflib.get_close_matches(name, set(candidates) - {name}, n=1, cutoff=cutoff)
    return f" Did you mean {matches[0]!r}?" if matches else ""
