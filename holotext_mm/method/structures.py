"""The output of a decoder. `geometry/polygons.py` defines coordinates, point order and angles."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from holotext_mm.method.geometry.polygons import (
    Array,
    compute_enclosing_quad,
    compute_norms,
    get_end_quads,
    reverse_polygon,
)
from holotext_mm.method.maps import Maps


@dataclass(eq=False)
class TextInstance:
    """A detected word or line.

    Attributes:
        polygon: A (2k, 2) text polygon, in pixels.
        score: The confidence, from 0 to 1.
        chars: (n, 4, 2) character quads, in the direction of `polygon`.
        direction_logit: The logit that the text reads in that direction and not the opposite one.
    """

    polygon: Array
    score: float
    chars: Array
    direction_logit: float = 0.0

    def scale_coordinates(self, factors: Array) -> "TextInstance":
        """Return a copy whose coordinates are multiplied by the (x, y) `factors`."""
        polygon, chars = self.polygon * factors, self.chars * factors
        return TextInstance(polygon, self.score, chars, self.direction_logit)

    def reverse_direction(self) -> "TextInstance":
        """Return a copy with the opposite reading direction."""
        chars = self.chars[::-1, [2, 3, 0, 1]]
        return TextInstance(reverse_polygon(self.polygon), self.score, chars, -self.direction_logit)


@dataclass
class Layout:
    """The detections in one image.

    Attributes:
        words: The detected words.
        lines: The detected lines.
        strokes: The refiner's (H, W) stroke confidence map, or None without a refiner.
    """

    words: list[TextInstance] = field(default_factory=list)
    lines: list[TextInstance] = field(default_factory=list)
    strokes: Array | None = None

    def convert_to_quads(self) -> "Layout":
        """Return a copy in which each curved polygon is replaced by its bounding rectangle."""

        def convert_instances(instances: list[TextInstance]) -> list[TextInstance]:
            return [
                TextInstance(compute_enclosing_quad(text.polygon), text.score, text.chars)
                for text in instances
            ]

        return Layout(convert_instances(self.words), convert_instances(self.lines), self.strokes)


Decoder = Callable[[Maps], Layout]


def transform_instances(
    instances: list[TextInstance], matrix: Array, offset: Array | float = 0
) -> list[TextInstance]:
    """Return copies in which each point is `point @ matrix + offset`, for a 2x2 `matrix`."""
    if not instances:
        return []
    points = np.concatenate([instance.polygon for instance in instances]) @ matrix + offset
    chars = np.concatenate([instance.chars for instance in instances])
    chars = (chars.reshape(-1, 2) @ matrix + offset).reshape(chars.shape)
    copies, point_stop, char_stop = [], 0, 0
    for instance in instances:
        point_start, point_stop = point_stop, point_stop + len(instance.polygon)
        char_start, char_stop = char_stop, char_stop + len(instance.chars)
        polygon, quads = points[point_start:point_stop], chars[char_start:char_stop]
        copies.append(TextInstance(polygon, instance.score, quads, instance.direction_logit))
    return copies


def compute_text_heights(instances: list[TextInstance]) -> Array:
    """Return the (n,) text heights in pixels: the mean length of each polygon's two end edges."""
    quads = get_end_quads([instance.polygon for instance in instances])
    return (compute_norms(quads[:, 3] - quads[:, 0]) + compute_norms(quads[:, 2] - quads[:, 1])) / 2
