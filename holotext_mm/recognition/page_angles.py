"""Estimate the orientation and the skew of a page from its text lines."""

import math
import unicodedata
from statistics import median

import cv2
import numpy as np

from holotext_mm.method.geometry.polygons import measure_polygon
from holotext_mm.recognition.results import Reading
from holotext_mm.runtime.instances import Line
from holotext_mm.runtime.results import Result
from holotext_mm.visualization.crops import rectify_text

MIN_SKEW_ASPECT_RATIO = 4  # The angle of a shorter line is too imprecise.
MAX_SKEW_LINE_COUNT = 15
CROP_MARGIN = 0.3  # In text heights.
MIN_SKEW = 0.1  # In degrees. Correcting less would only blur the page.
ANGLE_CORRECTIONS = sorted((step / 20 for step in range(-30, 31)), key=abs)  # In degrees.


def estimate_orientation(result: Result) -> tuple[int, float]:
    """Return the page's clockwise rotation (0, 90, 180 or 270 degrees) and a confidence.

    The confidence is the number of characters in that direction minus the number in all others.
    It is 0 for Chinese, Japanese or Korean that runs downward, which may be upright vertical text.
    """
    if result.rotation == 90 and isinstance(result, Reading) and _is_mostly_cjk(result.text):
        return 0, 0.0
    margin = sum(
        len(line.chars) * (1 if round(line.angle / 90) % 4 * 90 == result.rotation else -1)
        for line in result.lines
    )
    return result.rotation, float(max(margin, 0))


def estimate_skew(result: Result) -> float:
    """Return the median clockwise angle between the longest lines and their nearest axis."""
    sizes = {line: measure_polygon(line.polygon) for line in result.lines}
    lines = [
        line for line, (length, height) in sizes.items() if length >= MIN_SKEW_ASPECT_RATIO * height
    ]
    longest_lines = sorted(lines, key=sizes.__getitem__)[-MAX_SKEW_LINE_COUNT:]
    angles = [(_refine_angle(result.image, line) + 45) % 90 - 45 for line in longest_lines]
    skew = median(angles) if angles else 0.0
    return skew if abs(skew) >= MIN_SKEW else 0.0


def _refine_angle(image: np.ndarray, line: Line) -> float:
    """Return the angle near `line.angle` along which the edges of the line's glyphs align best.

    A polygon follows the ascenders and descenders, so its angle can be off by half a degree.
    """
    quad = line.polygon[[0, len(line.polygon) // 2 - 1, len(line.polygon) // 2, -1]]
    crop = cv2.cvtColor(rectify_text(image, quad, CROP_MARGIN), cv2.COLOR_RGB2GRAY)
    # Without the blur, the interpolation below would favor a correction of 0.
    edges = cv2.Sobel(cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 1), -1, 0, 1)
    height, width = edges.shape

    def compute_profile_energy(correction: float) -> float:
        slope = math.tan(math.radians(correction))
        shear = np.array([[1, 0, 0], [-slope, 1, slope * width / 2]])
        row_sums = cv2.warpAffine(edges, shear, (width, height), flags=cv2.INTER_CUBIC).sum(1)
        return float(row_sums @ row_sums)

    return line.angle + max(ANGLE_CORRECTIONS, key=compute_profile_energy)


def _is_mostly_cjk(text: str) -> bool:
    letters = [char for char in text if char.isalpha()]
    return 2 * sum(unicodedata.east_asian_width(char) == "W" for char in letters) > len(letters)
