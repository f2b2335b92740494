"""Compile the user's patterns, and run them with a timeout."""

import re
import reprlib
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import regex

from holotext_mm.errors import InputError
from holotext_mm.redaction.lattice import INNER
from holotext_mm.redaction.normalization import normalize_text
from holotext_mm.redaction.translation import (
    MARKER,
    MAX_GROUP_DEPTH,
    MAX_UNROLLED_LENGTH,
    Context,
    LatticeTranslator,
    TextTranslator,
    parser,
)

T = TypeVar("T")
# The CPU time that one pattern may take on one flow, in seconds.
BASE_TIMEOUT, TIMEOUT_PER_CHARACTER = 5.0, 0.001


@dataclass(frozen=True)
class CompiledPattern:
    """A regular expression in the three forms that `matching.find_match_spans` runs.

    Attributes:
        name: The source of the expression, or the name of its preset.
        required_characters: See `TextTranslator`.
        exact: Searches `Lattice.text`.
        contiguous: Searches `Lattice.encoded`, with every candidate of each character.
        gapped: Also skips gaps. Its matches start and end at the boundary of a word or a digit.
    """

    name: str
    required_characters: list[str]
    exact: Any
    contiguous: Any
    gapped: Any


def compile_pattern(pattern: str | re.Pattern[str]) -> CompiledPattern:
    """Compile a Python regular expression. Raises InputError if it is invalid or too large."""
    source, flags = getattr(pattern, "pattern", pattern), getattr(pattern, "flags", 0)
    if not (isinstance(source, str) and source):
        raise InputError(f"match must be one or more non-empty patterns, got {pattern!r}")
    try:
        tree = parser.parse(unicodedata.normalize("NFC", source), flags)
        context, text_translator = Context(tree.state.flags), TextTranslator()
        exact = text_translator.translate_nodes(tree, context)
        contiguous = LatticeTranslator().translate_nodes(tree, context)
        gapped = LatticeTranslator(skips_gaps=True).translate_nodes(tree, context)
        sources = (
            exact,
            f"(?={MARKER}){contiguous}",
            rf"(?=(?!{INNER}){MARKER}\S){gapped}(?!{INNER})",
        )
        regex_flags = regex.VERSION0 | (regex.ASCII if tree.state.flags & re.ASCII else 0)
        compiled = [regex.compile(text, regex_flags, cache_pattern=False) for text in sources]
    except (re.error, regex.error, ValueError, OverflowError, RecursionError) as error:
        causes: dict[type, str] = {
            RecursionError: f"groups may be nested at most {MAX_GROUP_DEPTH} deep",
            OverflowError: f"a repetition count must be at most {MAX_UNROLLED_LENGTH}",
        }
        raise InputError(
            f"match must be a valid regular expression, got {reprlib.repr(source)}: "
            f"{causes.get(type(error), error)}"
        ) from None
    return CompiledPattern(source, text_translator.required_characters, *compiled)


def check_recognizable(patterns: list[CompiledPattern], characters: frozenset[str]) -> None:
    """Raise InputError if a pattern needs a character that is not among `characters`."""
    available = set(normalize_text(" ".join(characters)))
    for pattern in patterns:
        missing = [
            options if len(options) == 1 else f"{options[0]}-{options[-1]}"
            for options in dict.fromkeys(pattern.required_characters)
            if available.isdisjoint(normalize_text(options)) and not options.isspace()
        ]
        if missing:
            raise InputError(
                f"match {reprlib.repr(pattern.name)} has characters that the recognizer cannot "
                f"produce: {' '.join(missing[:20])!r}. Select their language, as in --lang rus+eng"
            )


class Deadline:
    """A limit on the CPU time that the current thread spends on one pattern.

    Args:
        pattern_name: The pattern's name in the error message.
        text_length: The number of characters to search.
    """

    def __init__(self, pattern_name: str, text_length: int) -> None:
        self._pattern_name = pattern_name
        self._timeout = BASE_TIMEOUT + TIMEOUT_PER_CHARACTER * text_length
        self._end_time = time.thread_time() + self._timeout

    def run_search(self, search: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Call a method of a compiled `regex` pattern. Raises TimeoutError after the deadline."""
        # `regex` counts the CPU time of all threads, so it stops early while pages are recognized.
        scale = 1
        while (remaining_time := self._end_time - time.thread_time()) > 0:
            try:
                return search(*arguments, timeout=scale * remaining_time, **options)
            except TimeoutError:
                scale *= 2
        raise TimeoutError(
            f"match {reprlib.repr(self._pattern_name)} exceeded the timeout of "
            f"{self._timeout:.0f} s. Remove nested or overlapping repetitions from it"
        )

    def find_spans(
        self, pattern: Any, text: str, overlapped: bool = False
    ) -> list[tuple[int, int]]:
        """Return the spans of the non-empty matches of a compiled `regex` pattern."""

        def search(timeout: float) -> list[tuple[int, int]]:
            spans = []
            for match in pattern.finditer(text, overlapped=overlapped, timeout=timeout):
                if time.thread_time() > self._end_time:
                    raise TimeoutError
                spans.append(match.span())
            return [(start, end) for start, end in spans if start < end]

        return self.run_search(search)
