"""The patterns of `--preset`: e-mail addresses, and numbers that a validator confirms."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from stdnum import iban, luhn

from holotext_mm.redaction.lattice import PLAIN, SOFT_GAP, Lattice, Span
from holotext_mm.redaction.matching import complete_spans, find_match_spans
from holotext_mm.redaction.patterns import Deadline, compile_pattern

PHONE_NUMBER = re.compile(
    r"""
    (\(?\+|00)\ ?[1-9]([ ()./-]{0,3}\d){7,14}                      # International.
    | (1[ .-]?)?(\(\d{3}\)|[2-9]\d\d)[ .-]{0,3}\d{3}[ .-]{0,3}\d{4}  # North American.
    | [2-9]\d\d-\ ?\d{4}                                          # The same, without an area code.
    | (?!\d\d[./-]\d\d[./-](19|20)\d\d)\(?0[1-9]([ )./-]{0,3}\d){7,10}  # With a trunk prefix.
    | 1[3-9]\d[ -]?\d{4}[ -]?\d{4} | [6-9]\d{4}[ -]\d{5}          # Chinese and Indian mobile.
    """,
    re.VERBOSE,
)
MIN_CARD_GROUP_LENGTH = 4
MIN_COMB_DIGITS = 4  # This many single digits indicate a comb field.


def _is_card_number(text: str) -> bool:
    groups = re.split(r"[ .\u00b7|-]+", text)
    digits, lengths = "".join(groups), list(map(len, groups))
    # One digit sequence in ten passes the Luhn check, so rows of amounts or counts are excluded.
    has_decimals = re.search(r"\.\d{1,3}(?!\d)", text) is not None
    is_grouped = max(lengths) >= MIN_CARD_GROUP_LENGTH or lengths.count(1) >= MIN_COMB_DIGITS
    is_number = re.fullmatch("[0-9]{13,19}", digits) is not None
    return is_number and is_grouped and not has_decimals and luhn.is_valid(digits)


def _is_iban(text: str) -> bool:
    compact = re.sub(r"[ .|-]", "", text)
    return len(compact) >= 15 and iban.is_valid(compact, check_country=False)


def _is_phone_number(text: str) -> bool:
    return PHONE_NUMBER.fullmatch(text) is not None


@dataclass(frozen=True)
class _Definition:
    source: str  # The entire pattern or, with `validate`, the start of a candidate.
    validate: Callable[[str], bool] | None = None
    body: str = ""  # A pattern for the longest candidate.


DEFINITIONS = dict(
    email=_Definition(r"[\w.%+'-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}"),
    phone=_Definition(r"(?<!\d)(?<!\d[.,/-])\(?\+?\d", _is_phone_number, r"[\d\s()./+-]{7,40}"),
    card=_Definition(r"(?<!\d)[1-6]\d{3}", _is_card_number, r"[\dA-Za-z\s.\u00b7|-]{13,48}"),
    iban=_Definition(r"(?i)[A-Z]{2}\d\d", _is_iban, r"[\w\s.|-]{15,80}"),
)


class Preset:
    """A named pattern.

    Args:
        name: A key of `DEFINITIONS`.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._definition = DEFINITIONS[name]
        self._pattern = compile_pattern(self._definition.source)

    def find_spans(self, lattice: Lattice) -> list[Span]:
        """Return the sorted, disjoint spans of `lattice.text` to cover."""
        validate = self._definition.validate
        if validate is None:
            return find_match_spans(lattice, self._pattern, searches_word_runs=False)
        deadline, body = Deadline(self.name, len(lattice.text)), re.compile(self._definition.body)
        spans = []
        for prefix in deadline.find_spans(self._pattern.gapped, lattice.encoded, overlapped=True):
            start = lattice.decode_span(prefix)[0]
            if candidate := body.match(lattice.digit_text, start):
                for end in _list_ends(lattice, start, candidate.end()):
                    if any(map(validate, _list_readings(lattice, start, end))):
                        spans.append((start, end))
        return complete_spans(lattice, spans)


def _list_ends(lattice: Lattice, start: int, max_end: int) -> Iterator[int]:
    """Yield the indices at which a number or a word ends."""
    text = lattice.digit_text
    for end in range(start + 1, max_end + 1):
        last, following = text[end - 1], text[end : end + 1]
        if last == "\n" and lattice.markers[end - 1] == PLAIN:
            return
        continues = following.isdigit() or (last.isalpha() and following.isalpha())
        if last.isalnum() and not continues:
            yield end


def _list_readings(lattice: Lattice, start: int, end: int) -> Iterator[str]:
    """Yield a span as recognized and with look-alikes as digits, also with one substitution."""
    indices = range(start, end)
    is_soft = [lattice.markers[i] == SOFT_GAP and lattice.text[i].isspace() for i in indices]
    for text in dict.fromkeys([lattice.text[start:end], lattice.digit_text[start:end]]):
        text = text.replace("\n", " ")
        substitutions = (
            text[:offset] + candidate + text[offset + 1 :]
            for offset, index in enumerate(indices)
            for candidate in lattice.candidates[index].strip()
            if candidate != text[offset]
        )
        for reading in (text, *substitutions):
            yield reading
            if any(is_soft):
                yield "".join(char for char, is_dropped in zip(reading, is_soft) if not is_dropped)
