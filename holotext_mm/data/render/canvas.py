"""The image that is being rendered, its labels, and the drawing primitives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np
import shapely

from .colors import Color
from .fonts import FontFamilies, is_slanted
from .layout import TextBlock, Typesetter
from .random_source import RandomSource
from .warp import Warp

SUBPIXEL_BITS = 4  # Fractional bits of the fixed-point coordinates that OpenCV draws with.
SUBPIXEL_SCALE = 1 << SUBPIXEL_BITS
_STROKE_THRESHOLD = 100  # Coverage of a stroke pixel. Below 50%, so thin strokes stay connected.
_TILE_AREA = 256**2  # Amounts of content are specified per tile of this many pixels.


class Word(NamedTuple):
    """The labels of a rendered word. Polygons are float32, clockwise from the text's top left.

    Attributes:
        polygon: (2k, 2) pixels: k points along the top, then k back along the bottom.
        text: The transcript.
        chars: (n, 4, 2) character polygons, in order along `polygon`.
        line: Index of the word's line in `Scene.lines`.
    """

    polygon: np.ndarray
    text: str
    chars: np.ndarray
    line: int


@dataclass
class Scene:
    """A rendered image and its labels.

    Attributes:
        image: (H, W, 3) RGB uint8.
        strokes: (H, W) bool mask of the glyphs, without their outlines and shadows.
        words: The words that are at least partly inside the image.
        lines: One (2k, 2) float32 polygon per text line.
        kind: The scene type, a key of the renderer's `kinds`.
    """

    image: np.ndarray
    strokes: np.ndarray
    words: list[Word]
    lines: list[np.ndarray]
    kind: str


@dataclass
class Canvas:
    """The mutable state of one scene, with the options of its `Renderer`."""

    rng: RandomSource
    width: int
    height: int
    fonts: dict[str, FontFamilies]
    script_weights: dict[str, float]
    backgrounds: Sequence[np.ndarray]
    font_size_range: tuple[float, float] | None
    words: list[Word] = field(default_factory=list)
    lines: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.image = np.zeros((self.height, self.width, 3), np.uint8)
        self.strokes = np.zeros((self.height, self.width), bool)
        self.tile_count = self.width * self.height / _TILE_AREA

    def sample_script(self) -> str:
        """Return a script, with a probability proportional to its weight."""
        return self.rng.choose_key(self.script_weights)

    def sample_font_size(self, low: float, high: float) -> float:
        """Return a size in pixels from `font_size_range` if it is set, else from (low, high)."""
        return self.rng.log_uniform(*(self.font_size_range or (low, high)))

    def sample_position(self, low: float, high: float) -> tuple[float, float]:
        """Return an (x, y) between the fractions `low` and `high` of the width and height."""
        return self.width * self.rng.uniform(low, high), self.height * self.rng.uniform(low, high)

    def sample_typesetter(
        self, font_size: float, script: str | None = None, **options: Any
    ) -> Typesetter:
        """Return a typesetter with a random font.

        Args:
            font_size: Pixels per em. It is clamped to `font_size_range`.
            script: The script, or None for a random one.
            **options: Further fields of `Typesetter`.
        """
        script = script or self.sample_script()
        if self.font_size_range:
            font_size = min(max(font_size, self.font_size_range[0]), self.font_size_range[1])
        # Families for body text have several styles, and decorative families mostly have one.
        exponent = 2 if options.get("body_text", True) else 0.5
        weights = [min(len(family), 4) ** exponent for family in self.fonts[script]]
        # Half of all font files are italic but far less text is, so resample a slanted font once.
        for _ in range(2):
            font_path = self.rng.choice(self.rng.choices(self.fonts[script], weights)[0])
            if not is_slanted(font_path):
                break
        return Typesetter(self.rng, script, font_path, font_size, self.tile_count, **options)

    def compute_window(
        self, polygon: np.ndarray, margin: int = 1
    ) -> tuple[int, int, int, int] | None:
        """Return the padded bounding box (x0, y0, x1, y1) clipped to the image, or None."""
        x, y, width, height = cv2.boundingRect(polygon)
        x0, y0 = max(x - margin, 0), max(y - margin, 0)
        x1, y1 = min(x + width + margin, self.width), min(y + height + margin, self.height)
        return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None

    def fill_background(self, color: Color) -> None:
        """Fill the entire image with `color`."""
        cv2.rectangle(self.image, (0, 0), (self.width, self.height), color, -1)

    def draw_box(
        self, warp: Warp, box: Sequence[float], color: Color, border_width: int = 0
    ) -> None:
        """Fill the warped box (x0, y0, x1, y1), or draw only its border, in pixels."""
        self.draw_polygons(warp.transform_boxes(np.array([box])), color, border_width)

    def draw_polygons(self, polygons: np.ndarray, color: Color, border_width: int = 0) -> None:
        """Fill (n, k, 2) polygons, or draw only their borders if `border_width` is positive."""
        points = np.rint((polygons - 0.5) * SUBPIXEL_SCALE).astype(np.int32)
        if border_width:
            cv2.polylines(self.image, points, True, color, border_width, cv2.LINE_AA, SUBPIXEL_BITS)
        else:
            cv2.fillPoly(self.image, points, color, cv2.LINE_AA, SUBPIXEL_BITS)

    def draw_text(
        self,
        block: TextBlock,
        warp: Warp,
        color: Color,
        outline: tuple[Color, int] | None = None,
        shadow: tuple[Color, int] | None = None,
        texture_color: Color | None = None,
    ) -> None:
        """Draw a text block and add its labels.

        Args:
            block: The text.
            warp: The transform from the block's mask to the scene.
            color: The text color.
            outline: The color and the width of an outline, in pixels.
            shadow: The color and the signed horizontal offset of a drop shadow, in pixels.
            texture_color: A second color, which is blended into the text by smooth noise.
        """
        margin = 2 + max(abs(effect[1]) if effect else 0 for effect in (outline, shadow))
        window = self.compute_window(warp.transform_box(block.box), margin + len(block.mask) // 50)
        if window is None:
            return
        alpha = warp.transform_mask(block.mask, *window)
        if block.scale > 1.5:  # Upscaling blurs the edges, so sharpen them.
            alpha = cv2.addWeighted(alpha, block.scale, alpha, 0, 127.5 * (1 - block.scale))
        x0, y0, x1, y1 = window
        view, view_size = self.image[y0:y1, x0:x1], alpha.shape[::-1]
        if shadow:
            shadow_color, offset = shadow
            translation = np.array([[1, 0, offset], [0, 1, abs(offset)]], float)
            _blend_color(view, cv2.warpAffine(alpha, translation, view_size), shadow_color)
        if outline:
            outline_color, outline_width = outline
            kernel = np.ones((2 * outline_width + 1,) * 2, np.uint8)
            _blend_color(view, cv2.dilate(alpha, kernel), outline_color)
        _blend_color(view, alpha, color)
        if texture_color:
            grid_size = int(self.rng.log_uniform(2, 40))
            noise = np.frombuffer(self.rng.randbytes(grid_size**2), np.uint8)
            noise = cv2.resize(noise.reshape(grid_size, grid_size), view_size)
            _blend_color(view, cv2.multiply(alpha, noise, scale=1 / 255), texture_color)
        self.strokes[y0:y1, x0:x1] |= alpha > _STROKE_THRESHOLD
        self._add_labels(block, warp)

    def _find_visible_indices(self, polygons: np.ndarray) -> list[int]:
        """Return the indices of the (n, 2k, 2) polygons that intersect the image."""
        size = (self.width, self.height)
        is_visible = ((polygons > 0) & (polygons < size)).all(2).sum(1) > 0
        # A polygon with no vertex inside the image may still cross it.
        may_cross = ~is_visible & ((polygons.max(1) > 0) & (polygons.min(1) < size)).all(1)
        if may_cross.any():
            shapes = shapely.polygons(polygons[may_cross])
            is_visible[may_cross] = shapely.intersects(shapes, shapely.box(0, 0, *size))
        return np.flatnonzero(is_visible).tolist()

    def _add_labels(self, block: TextBlock, warp: Warp) -> None:
        """Append the block's visible words, and their lines, to the labels."""
        word_polygons = warp.transform_boxes(block.word_boxes)
        line_polygons = warp.transform_boxes(block.line_boxes)
        char_counts = [len(word.boundaries) - 1 for word in block.words]
        char_boxes = block.word_boxes.repeat(char_counts, axis=0).astype(float)
        char_rights = [x for word in block.words for x in word.boundaries[1:]]
        char_boxes[:, 2] = char_boxes[:, 0] + char_rights
        char_boxes[:, 0] += [x for word in block.words for x in word.boundaries[:-1]]
        char_polygons = warp.transform_boxes(char_boxes, curved=False)
        char_ends = np.cumsum(char_counts).tolist()
        line_index = -1
        for index in self._find_visible_indices(word_polygons):
            if block.line_indices[index] != line_index:
                line_index = block.line_indices[index]
                self.lines.append(line_polygons[line_index])
            chars = char_polygons[char_ends[index] - char_counts[index] : char_ends[index]]
            text = block.words[index].text
            self.words.append(Word(word_polygons[index], text, chars, len(self.lines) - 1))


def _blend_color(view: np.ndarray, alpha: np.ndarray, color: Color) -> None:
    """Composite `color` over the (h, w, 3) `view` in place, with (h, w) uint8 `alpha`."""
    background = cv2.multiply(view, cv2.cvtColor(~alpha, cv2.COLOR_GRAY2RGB), scale=1 / 255)
    foreground = cv2.merge([cv2.convertScaleAbs(alpha, alpha=channel / 255) for channel in color])
    view[:] = cv2.add(background, foreground)
