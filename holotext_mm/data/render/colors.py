"""Random background and text colors."""

import math
from collections.abc import Sequence

from .random_source import RandomSource

Color = tuple[int, ...]  # RGB, 0 to 255.

_MAX_GUARANTEED_CONTRAST = 127  # Every luma is at least this far from black or from white.


def compute_luma(color: Sequence[float]) -> float:
    """Return the Rec. 601 luma of an RGB color."""
    return 0.299 * color[0] + 0.587 * color[1] + 0.114 * color[2]


def sample_color_with_luma(rng: RandomSource, luma: float, saturation: float) -> Color:
    """Return a color of random hue and the given luma. Saturation 1 is the RGB gamut's limit."""
    hue = [rng.random() for _ in range(3)]
    offsets = [channel - compute_luma(hue) for channel in hue]
    luma = min(max(luma, 0), 255)
    max_gain = min((255 - luma) / max(*offsets, 1e-6), luma / -min(*offsets, -1e-6))
    return tuple(round(luma + saturation * max_gain * offset) for offset in offsets)


def sample_color(rng: RandomSource) -> Color:
    """Return a color of any luma and hue. Low saturations are more probable."""
    return sample_color_with_luma(rng, rng.uniform(5, 255), rng.random() ** 2)


def sample_contrasting_color(rng: RandomSource, luma: float, min_contrast: float = 45) -> Color:
    """Return a color whose luma differs from `luma` by at least `min_contrast`, capped at 127."""
    min_contrast = min(min_contrast, _MAX_GUARANTEED_CONTRAST)
    # The signed distances to black and to white.
    limits = [limit for limit in (-luma, 255 - luma) if abs(limit) >= min_contrast]
    limit = rng.choices(limits, [abs(limit) for limit in limits])[0]
    contrast = rng.triangular(min_contrast, abs(limit), abs(limit))
    saturation = rng.random() * rng.bernoulli(0.6)
    return sample_color_with_luma(rng, luma + (contrast if limit > 0 else -contrast), saturation)


def sample_contrasting_hue(rng: RandomSource, background: Color) -> Color:
    """Return a saturated color that has about the luma of `background` and a different hue."""
    luma = min(max(compute_luma(background) + rng.uniform(-45, 45), 50), 205)
    candidates = [sample_color_with_luma(rng, luma, 1) for _ in range(4)]
    return max(candidates, key=lambda color: math.dist(color, background))
