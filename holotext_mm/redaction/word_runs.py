r"""Match runs of words as a whole, for patterns whose repetitions span several words.

The lattice search never extends a repetition across a hard gap, or \S+ would match an entire page.
This search does, up to a word limit: it finds "Jane.*Doe" across a line break, and
"[a-z]+\.[a-z]+@x" in "jane.d oe@x".
"""

import re
from collections.abc import Iterator
from itertools import accumulate, compress
from typing import Any

from holotext_mm.redaction.lattice import NUMBER_SEPARATOR, PIECE, Span
from holotext_mm.redaction.patterns import Deadline

MAX_WORD_COUNT, MAX_PIECE_COUNT = 12, 48  # In one run.
REMOVED_GAPS = [  # Each is removed in turn. The remaining line breaks count as spaces.
    re.compile(r"(?<=\s)\s"),
    re.compile(r"(?<=\w)-\n"),
    re.compile(r"\s"),
    re.compile(rf"{NUMBER_SEPARATOR.pattern}|\s"),
]
# A space in prose, as opposed to one that groups a number or was misrecognized in an address.
PROSE_SPACE = re.compile(r"(?<=[^\W\d_A-Z]|[,;:!?])\s+(?=[^\W\d_])|(?<=\.)\s+(?=[A-Z])")


def find_word_runs(text: str, pattern: Any, deadline: Deadline) -> Iterator[Span]:
    """Yield the spans of `text` that contain a gap and that `pattern` matches entirely."""
    for is_kept in {_select_kept_characters(text, gap) for gap in REMOVED_GAPS}:
        runs = set(_match_runs(text, is_kept, pattern, deadline))
        yield from (run for run in runs if not _is_prose_extension(text, is_kept, run, runs))


def _select_kept_characters(text: str, gap: re.Pattern[str]) -> tuple[bool, ...]:
    removed = {index for match in gap.finditer(text) for index in range(*match.span())}
    return tuple(index not in removed for index in range(len(text)))


def _match_runs(
    text: str, is_kept: tuple[bool, ...], pattern: Any, deadline: Deadline
) -> Iterator[Span]:
    spaced_text = text.replace("\n", " ")
    joined_text, joined_offsets = "".join(compress(spaced_text, is_kept)), [0, *accumulate(is_kept)]
    space_counts = [0, *accumulate(char == " " for char in spaced_text)]
    pieces = [piece.span() for piece in PIECE.finditer(text) if is_kept[piece.start()]]
    for first_index, (start, _) in enumerate(pieces):
        for _, end in pieces[first_index : first_index + MAX_PIECE_COUNT]:
            space_count = space_counts[end] - space_counts[start]
            run = joined_text[joined_offsets[start] : joined_offsets[end]]
            match = deadline.run_search(pattern.fullmatch, run, partial=True)
            if match is None or space_count >= MAX_WORD_COUNT:  # No longer run can match.
                break
            if not match.partial and (space_count or len(run) < end - start):
                yield start, end


def _is_prose_extension(text: str, is_kept: tuple[bool, ...], run: Span, runs: set[Span]) -> bool:
    r"""Return whether `run` is another run plus prose, as \S+ matches once spaces are removed."""
    gaps = (gap.span() for gap in PROSE_SPACE.finditer(text, *run) if not is_kept[gap.start()])
    return any((run[0], start) in runs or (end, run[1]) in runs for start, end in gaps)
