"""Detection of drop caps: large initials beside the first lines of a paragraph."""

import numpy as np

from holotext_mm.method.geometry.polygons import Array
from holotext_mm.method.layout.boxes import Boxes, compute_median

MIN_HEIGHT_RATIO = 1.35  # Relative to the lines beside the initial.
MIN_RAISED_HEIGHT_RATIO = 1.7
MAX_ASPECT_RATIO = 1.7
# Distances in heights of the lines beside the initial.
MAX_GAP = 1.0
MIN_LINE_WIDTH = 2.5


def find_drop_caps(boxes: Boxes) -> dict[int, Array]:
    """Map the index in `boxes` of each drop cap to those of the lines beside it, from the top."""
    is_candidate = boxes.height > MIN_HEIGHT_RATIO * compute_median(boxes.height)
    is_candidate &= (boxes.width < MAX_ASPECT_RATIO * boxes.height) & (boxes.word_count < 2)
    candidates = np.flatnonzero(is_candidate)
    if not len(candidates):
        return {}
    order = np.argsort(boxes.middle)
    sorted_middles, drop_caps, first_lines = boxes.middle[order], {}, set()
    for index in candidates.tolist():
        middle, height = boxes.middle[index], boxes.height[index]
        nearby = order[
            slice(*sorted_middles.searchsorted([middle - height / 2, middle + height / 2]))
        ]
        lines = boxes.select_subset(nearby)
        gaps = lines.left - boxes.right[index]
        is_beside = (gaps < MAX_GAP * lines.height) & (gaps > -boxes.width[index] / 2)
        is_beside &= MIN_HEIGHT_RATIO * lines.height < height
        is_beside &= lines.width > MIN_LINE_WIDTH * lines.height
        beside = nearby[is_beside]
        if not len(beside) or beside[0] in first_lines or is_candidate[beside].any():
            continue
        # An icon or a large number beside a label has no paragraph that continues below it.
        last = beside[-1]
        limits = boxes.middle[last] + boxes.height[last] * np.array([0.5, 2.2])
        below = boxes.select_subset(order[slice(*sorted_middles.searchsorted(limits))])
        continues = np.any((below.left < boxes.right[index]) & (boxes.left[last] < below.right))
        if len(beside) > 1:
            is_initial = continues or boxes.word_count[beside[0]] > 4
        else:  # A raised initial.
            is_initial = continues and height > MIN_RAISED_HEIGHT_RATIO * boxes.height[last]
        if is_initial:
            drop_caps[index] = beside
            first_lines.add(beside[0])
    return drop_caps
