"""Typesetting: words into lines, and lines into an unwarped text block."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .glyphs import EM_SIZES, TextBitmap, get_word_rasterizer, join_bitmaps, measure_space_width
from .random_source import RandomSource
from .text import SHAPED_SCRIPTS, UNSPACED_SCRIPTS, generate_word

UNLIMITED_WORDS = 10_000
_CACHED_VOCABULARY_SIZE = 48  # Words per font, style and tile. Few enough to stay in the cache.
_UNCACHED_VOCABULARY_SIZE = 3000
_MAX_UPSCALE = 1.15  # Largest enlargement of a bitmap before the next em size is used.
_MAX_MULTIWORD_TRACKING = 0.24  # Ems. Wider letter gaps are indistinguishable from spaces.


class TextBlock(NamedTuple):
    """Typeset lines. Boxes are rows of (x0, y0, x1, y1), in pixels of `mask`.

    Attributes:
        mask: (h, w) uint8 coverage.
        scale: Scene pixels per mask pixel at the typesetter's font size.
        words: The bitmap of each word.
        word_boxes: (word count, 4) boxes.
        line_indices: For each word, the index of its line in `line_boxes`.
        line_boxes: (line count, 4) boxes.
    """

    mask: np.ndarray
    scale: float
    words: list[TextBitmap]
    word_boxes: np.ndarray
    line_indices: list[int]
    line_boxes: np.ndarray

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The box of the entire mask."""
        return 0, 0, self.mask.shape[1], self.mask.shape[0]

    @property
    def scaled_size(self) -> tuple[float, float]:
        """The (width, height) of the mask, in scene pixels."""
        return self.mask.shape[1] * self.scale, self.mask.shape[0] * self.scale


@dataclass
class Typesetter:
    """Generates and lays out random text in one font, size and style.

    Attributes:
        rng: The scene's random source.
        script: A key of `text.ALPHABETS`.
        font_path: The font file.
        font_size: Scene pixels per em.
        tile_count: The scene's area in tiles of 256 x 256 pixels, which scales the vocabulary.
        style: A style of `text.generate_word`.
        tracking: Extra letter spacing, in ems.
        vertical: Whether glyphs are upright once the line is rotated to run downward.
        body_text: Whether to repeat a small cached vocabulary, which is several times faster.
    """

    rng: RandomSource
    script: str
    font_path: str
    font_size: float
    tile_count: float
    style: str = "prose"
    tracking: float = 0.0
    vertical: bool = False
    body_text: bool = True

    def __post_init__(self) -> None:
        self.em = next((em for em in EM_SIZES if _MAX_UPSCALE * em >= self.font_size), EM_SIZES[-1])
        self.scale = self.font_size / self.em
        if self.vertical or self.script in UNSPACED_SCRIPTS:
            min_space = self.rng.uniform(0.55, 0.8)
        else:
            min_space = self.rng.triangular(0.18, 0.48, 0.3)
        # Monospaced fonts have wide letter gaps, so their words need the font's wide space.
        font_space = measure_space_width(self.font_path)
        self.space_width = (max(min_space, 0.85 * font_space) + 1.7 * self.tracking) * self.em
        font_hash = sum(os.path.basename(self.font_path).encode()) % 64
        self.first_word_index = font_hash * _CACHED_VOCABULARY_SIZE

    def sample_word(self) -> TextBitmap:
        """Rasterize a random word."""
        use_cache = self.body_text or self.script in SHAPED_SCRIPTS
        vocabulary_size: float = _UNCACHED_VOCABULARY_SIZE
        if use_cache:
            vocabulary_size = _CACHED_VOCABULARY_SIZE * max(self.tile_count, 1)
        index = self.first_word_index + int(self.rng.random() * vocabulary_size)
        chars = generate_word(self.script, self.style, index)
        rasterize = get_word_rasterizer(self.em, use_cache)
        return rasterize(self.font_path, self.em, self.script, chars, self.tracking, self.vertical)

    def sample_line(self, width: float, max_words: int = UNLIMITED_WORDS) -> list[TextBitmap]:
        """Return up to `max_words` random words that fit in `width` scene pixels, possibly none."""
        is_unspaced = self.script in UNSPACED_SCRIPTS and self.rng.bernoulli(0.8)
        if self.tracking > _MAX_MULTIWORD_TRACKING:
            max_words = 1
        letter_gap = self.tracking * self.em
        words: list[TextBitmap] = []
        remaining_width, rejected_count = width / self.scale, 0
        # The first word gets more attempts, so that few lines are empty.
        while len(words) < max_words and rejected_count < (1 + self.body_text if words else 8):
            word = self.sample_word()
            word_width = word.advance if is_unspaced else word.mask.shape[1]
            if word_width > remaining_width:
                rejected_count += 1
                continue
            words.append(word)
            remaining_width -= word_width + (letter_gap if is_unspaced else self.space_width)
        return [join_bitmaps(words, letter_gap)] if is_unspaced and words else words

    def build_block(
        self,
        lines: Sequence[list[TextBitmap]],
        line_pitch: float = 0,
        min_line_gap: float = 0.08,
        alignment: float = 0,
    ) -> TextBlock | None:
        """Stack lines into a block.

        Args:
            lines: The words of each line.
            line_pitch: Distance between baselines, and from the top to the first one, in ems.
            min_line_gap: Minimum gap between the ink of two lines, in ems. Overrides `line_pitch`.
            alignment: 0 aligns left, 0.5 centers and 1 aligns right.

        Returns:
            The block, or None if all lines are empty.
        """
        words: list[TextBitmap] = []
        line_indices: list[int] = []
        word_box_list, line_box_list = list[tuple[int, ...]](), list[tuple[int, ...]]()
        baseline, min_y = 0.0, 1  # The mask has an empty 1-pixel border, for interpolation.
        for line in lines:
            baseline += line_pitch * self.em
            if not line:
                continue
            top = min([word.top for word in line])
            bottom = max([word.top + len(word.mask) for word in line])
            baseline = max(baseline, min_y - top)
            x, y = 1, round(baseline)
            space_width = max(1, min(round(self.space_width), int(0.95 * (bottom - top))))
            for word in line:
                height, width = word.mask.shape
                word_box_list.append((x, y + word.top, x + width, y + word.top + height))
                x += width + space_width
            words += line
            line_indices += [len(line_box_list)] * len(line)
            line_box_list.append((1, y + top, x - space_width, y + bottom))
            min_y = y + bottom + max(1, round(min_line_gap * self.em))
        if not words:
            return None
        word_boxes, line_boxes = np.array(word_box_list), np.array(line_box_list)
        block_width, block_height = line_boxes[:, 2:].max(0)
        line_offsets = ((block_width - line_boxes[:, 2:3]) * alignment).astype(int)
        line_boxes[:, ::2] += line_offsets
        word_boxes[:, ::2] += line_offsets[line_indices]
        mask = np.zeros((block_height + 1, block_width + 1), np.uint8)
        for word, (x0, y0, x1, y1) in zip(words, word_boxes.tolist()):
            mask[y0:y1, x0:x1] = word.mask
        return TextBlock(mask, self.scale, words, word_boxes, line_indices, line_boxes)
