"""The benchmark protocols, without torch or MMOCR. docs/scoring.md defines each.

Example:
    matches = [match_image(labels, polygons, "iou") for labels, polygons in images]
    hmean = summarize(matches)["hmean"]
"""

from holotext_mm.scoring.protocols import PROTOCOLS, match_image
from holotext_mm.scoring.results import Match, Outcome, describe_warnings, summarize

__all__ = ["PROTOCOLS", "Match", "Outcome", "describe_warnings", "match_image", "summarize"]
