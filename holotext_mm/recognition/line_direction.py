"""Correction of the detector's reading directions, by recognizing lines from their other end."""

from collections.abc import Callable, Collection, Sequence

from holotext_mm.recognition.line_crops import reverse_line
from holotext_mm.recognition.quality import (
    MIN_RETRY_CHAR_COUNT,
    compute_quality,
    count_confident_chars,
    flatten_glyphs,
    is_legible,
    is_poor,
)
from holotext_mm.recognition.text_decoding import LineGlyphs
from holotext_mm.recognition.unread_text import is_garbled, is_lost
from holotext_mm.runtime.instances import Line
from holotext_mm.runtime.results import Result

ANGLE_TOLERANCE = 35  # Degrees, for a line to count as parallel or perpendicular to the page.
REVERSAL_SCORE_RATIO = 1.05  # The reversed direction must score this many times higher.
MIN_REVERSED_QUALITY = 0.5  # To reverse a line that is not perpendicular to the page.


def recognize_reversed_lines(
    recognize_lines: Callable[[Sequence[Line]], list[LineGlyphs]],
    result: Result,
    page_glyphs: Sequence[LineGlyphs],
) -> dict[int, tuple[Line, LineGlyphs]]:
    """Find the lines to rotate by 180 degrees.

    The poorly recognized lines are tested, and those across the page, such as axis titles, for
    which the detector's direction is least reliable.

    Args:
        recognize_lines: Returns the glyphs of the given lines of the page.
        result: The detections.
        page_glyphs: The glyphs of each line, in its detected direction.

    Returns:
        The reversed line and its glyphs, by the index of each line to rotate.
    """
    lines = result.lines
    offsets = [abs((line.angle - result.rotation + 180) % 360 - 180) for line in lines]
    perpendicular_indices = {
        index
        for index, line in enumerate(lines)
        if abs(offsets[index] - 90) < ANGLE_TOLERANCE and len(line.chars) > 1
    }
    poor_indices = {index for index, line in enumerate(lines) if is_poor(page_glyphs[index], line)}

    def recognize_reversed(indices: Collection[int]) -> dict[int, tuple[Line, LineGlyphs]]:
        reversed_lines = [reverse_line(lines[index]) for index in indices]
        return dict(zip(indices, zip(reversed_lines, recognize_lines(reversed_lines))))

    candidates = recognize_reversed(poor_indices | perpendicular_indices)
    selected_indices = set()
    for index, (line, words) in candidates.items():
        glyphs = flatten_glyphs(words)
        min_quality = 0 if index in perpendicular_indices else MIN_REVERSED_QUALITY
        min_score = REVERSAL_SCORE_RATIO * count_confident_chars(flatten_glyphs(page_glyphs[index]))
        quality = compute_quality(glyphs, len(line.chars))
        if quality >= min_quality and count_confident_chars(glyphs) > min_score:
            selected_indices.add(index)

    # Upright Hebrew resembles upside-down Latin. The recognizer outputs random letters for it in
    # that direction, and little in the true one, as for any script outside its dictionary.
    evidence_indices = set(selected_indices)
    if result.rotation == 180:
        evidence_indices |= {
            index
            for index in poor_indices
            if is_garbled(lines[index], page_glyphs[index]) or is_lost(*candidates[index])
        }
    evidence_char_count = sum(len(lines[index].chars) for index in evidence_indices)
    if 2 * evidence_char_count > sum(len(line.chars) for line in lines):
        undecided_indices = {  # These follow the majority of the page.
            index
            for index, line in enumerate(lines)
            if offsets[index] < ANGLE_TOLERANCE
            and (len(line.chars) < MIN_RETRY_CHAR_COUNT or not is_legible(page_glyphs[index], line))
        }
        candidates |= recognize_reversed(undecided_indices - candidates.keys())
        selected_indices |= undecided_indices
    return {index: candidates[index] for index in selected_indices}
