"""Find the matches of a pattern in a lattice, from the exact to the most tolerant search."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from holotext_mm.redaction.lattice import HARD_GAP, PLAIN, Lattice, Span
from holotext_mm.redaction.patterns import CompiledPattern, Deadline
from holotext_mm.redaction.word_runs import find_word_runs

UNSPACED_NUMBER = re.compile(r"\d+(?:\.\d+)*")
ADJACENT_AMOUNTS = re.compile(r"\d\.\d\d\n\d")  # The end of one cell and the start of the next.


def find_match_spans(
    lattice: Lattice, pattern: CompiledPattern, searches_word_runs: bool = True
) -> list[Span]:
    """Return the sorted, disjoint spans of `lattice.text` to cover.

    Raises:
        TimeoutError: The search exceeded its `Deadline`.
    """
    deadline = Deadline(pattern.name, len(lattice.text))
    exact = deadline.find_spans(pattern.exact, lattice.text)
    contiguous = deadline.find_spans(pattern.contiguous, lattice.encoded)
    spans = [*exact, *map(lattice.decode_span, contiguous)]
    is_exact = _build_span_mask(exact, lattice)
    across_words = []
    for span in deadline.find_spans(pattern.gapped, lattice.encoded, overlapped=True):
        start, end = lattice.decode_span(span)
        if HARD_GAP not in lattice.markers[start:end]:
            spans.append((start, end))
        # Next to an exact match, skipping spaces would only add its neighbors.
        elif not is_exact[start:end].any() or "\n" in lattice.text[start:end]:
            across_words.append((start, end))
    if searches_word_runs:
        for start, end in _split_at_matches(lattice, spans):
            for text in {lattice.text[start:end], lattice.digit_text[start:end]}:
                runs = find_word_runs(text, pattern.exact, deadline)
                across_words += [(start + first, start + last) for first, last in runs]
    return complete_spans(lattice, spans + _prefer_whole_numbers(lattice, spans + across_words))


def complete_spans(lattice: Lattice, spans: list[Span]) -> list[Span]:
    """Extend `spans` to both halves of each split word, and merge those that overlap."""
    is_matched = _build_span_mask(spans, lattice)
    halves = [(start, end) for start, end in lattice.split_words if is_matched[start:end].any()]
    merged: list[Span] = []
    for start, end in sorted(spans + halves):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


def _build_span_mask(spans: Iterable[Span], lattice: Lattice) -> np.ndarray:
    mask = np.zeros(len(lattice.text), bool)
    for start, end in spans:
        mask[start:end] = True
    return mask


def _split_at_matches(lattice: Lattice, spans: list[Span]) -> Iterator[Span]:
    """Yield the sections between `spans` and between the gaps that no match may skip."""
    is_excluded = _build_span_mask(spans, lattice)
    for line_break in re.finditer("\n", lattice.text):
        is_excluded[line_break.start()] |= lattice.markers[line_break.start()] == PLAIN
    return (section.span() for section in re.finditer(b"\0+", is_excluded.tobytes()))


def _prefer_whole_numbers(lattice: Lattice, spans: list[Span]) -> list[Span]:
    r"""Drop the spans that split a number, if they overlap one that does not or join amounts.

    In "17 1234 5678", \d{8} then matches "1234 5678" and not also "17 1234 56".
    """
    is_inside = _build_span_mask(
        ((number.start() + 1, number.end()) for number in UNSPACED_NUMBER.finditer(lattice.text)),
        lattice,
    )
    whole = [span for span in spans if not any(is_inside[i : i + 1].any() for i in span)]
    is_whole = _build_span_mask(whole, lattice)
    return whole + [
        (start, end)
        for start, end in spans
        if not (is_whole[start:end].any() or ADJACENT_AMOUNTS.search(lattice.text, start, end))
    ]
