"""Search the pages of a document for patterns. This module requires the `read` extra."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from holotext_mm.errors import InputError
from holotext_mm.io.images import Page, describe_source
from holotext_mm.redaction.lattice import Flow, Lattice, Span
from holotext_mm.redaction.matching import find_match_spans
from holotext_mm.redaction.page_matches import PageMatches
from holotext_mm.redaction.patterns import check_recognizable, compile_pattern
from holotext_mm.redaction.presets import DEFINITIONS, Preset

Pattern = str | re.Pattern[str]


class DocumentSearch:
    """Compiled patterns and presets.

    Args:
        match: One or more regular expressions, or None.
        preset: Names of presets, as a list or separated by commas; or None.

    Raises:
        InputError: A pattern or a name is invalid, or either argument is empty.
    """

    def __init__(
        self, match: Pattern | Iterable[Pattern] | None, preset: str | Iterable[str] | None
    ) -> None:
        self._patterns = list(map(compile_pattern, _convert_to_list(match)))
        if match is not None and not self._patterns:
            raise InputError(f"match must be one or more non-empty patterns, got {match!r}")
        names = [name.strip() for item in _convert_to_list(preset) for name in item.split(",")]
        if preset is not None and not (names and set(names) <= set(DEFINITIONS)):
            raise InputError(f"preset must be among {', '.join(DEFINITIONS)}, got {preset!r}")
        self._finders: list[tuple[str, Callable[[Lattice], list[Span]]]] = [
            *((p.name, partial(find_match_spans, pattern=p)) for p in self._patterns),
            *((name, Preset(name).find_spans) for name in dict.fromkeys(names)),
        ]

    @property
    def pattern_names(self) -> list[str]:
        """The distinct regular expressions, followed by the names of the presets."""
        return list(dict.fromkeys(name for name, _ in self._finders))

    def check_recognizable(self, characters: frozenset[str]) -> None:
        """Raise InputError if a pattern needs a character that is not among `characters`."""
        check_recognizable(self._patterns, characters)

    def search_pages(
        self, pages: Iterable[tuple[Page, PageMatches]]
    ) -> Iterator[tuple[Page, PageMatches]]:
        """Add the matches to each page. A page is yielded once the next one has been searched.

        Raises:
            InputError: A pattern exceeded its timeout.
        """
        previous = None
        for page, matches in pages:
            try:
                self._search_flows(matches.list_flows(), [matches])
                if previous:
                    self._search_flows(
                        _list_page_break_flows(previous[1], matches), [previous[1], matches]
                    )
            except TimeoutError as error:
                raise InputError(f"{describe_source(page.path, page.number)}: {error}") from None
            if previous:
                yield previous
            previous = page, matches
        if previous:
            yield previous

    def _search_flows(self, flows: list[Flow], pages: list[PageMatches]) -> None:
        for lattice in map(Lattice, flows):
            for name, find_spans in self._finders:
                for start, end in find_spans(lattice):
                    text_sources: list[Any] = lattice.text_sources[start:end]
                    for page in pages:
                        page.add_match(name, lattice.text[start:end], text_sources)


def _list_page_break_flows(first: PageMatches, second: PageMatches) -> list[Flow]:
    """Join the most accurate readings of both pages, and the readings of each recognizer."""
    # Only the first reading, that of a text layer, can be missing from one page.
    pairs = [(first.page_flows[0], second.page_flows[0])]
    pairs += zip(reversed(first.page_flows), reversed(second.page_flows))
    return [
        flow for tail, head in dict.fromkeys(pairs) for flow in tail.list_page_break_flows(head)
    ]


def _convert_to_list(value: Any) -> list[Any]:
    is_single = isinstance(value, str | bytes) or not isinstance(value, Iterable)
    return [] if value is None else [value] if is_single else list(value)
