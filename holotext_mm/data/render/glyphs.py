"""Rasterization of characters and words. The functions are pure, so caching is transparent."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from .fonts import load_font
from .text import CJK_SCRIPTS, RIGHT_TO_LEFT_SCRIPTS, SHAPED_SCRIPTS

EM_SIZES = (8, 16, 32, 64, 128)  # Pixels. Other font sizes are resampled from one of these.
_MAX_ANTIALIASING_COVERAGE = 40  # Pixels up to this coverage do not count as ink for cropping.
_MIN_PEAK_COVERAGE = 200  # Fainter bitmaps are amplified, so that small light fonts stay visible.
_GLYPH_CACHE_SIZE = 50_000
_WORD_CACHE_SIZE = 12_000


class TextBitmap(NamedTuple):
    """A rasterized glyph or word, cropped to its ink. Lengths are in pixels.

    Attributes:
        text: The transcript.
        mask: (h, w) uint8 coverage.
        left: Offset from the text origin to the left edge of the ink.
        top: Offset from the baseline to the top edge of the ink. Negative is up.
        advance: Offset from the text origin to the origin of the following text.
        boundaries: The n + 1 x coordinates that delimit the n characters, from 0 to w.
    """

    text: str
    mask: np.ndarray
    left: int
    top: int
    advance: float
    boundaries: list[float]


def _rasterize_text(font_path: str, em: int, text: str, use_shaping: bool = False) -> TextBitmap:
    """Rasterize `text` as a single character."""
    font = load_font(font_path, em, use_shaping)
    x0, y0, x1, y1 = map(int, font.getbbox(text, anchor="ls"))
    image = Image.new("L", (x1 - x0 + 2, y1 - y0 + 2))
    ImageDraw.Draw(image).text((1 - x0, 1 - y0), text, 255, font, anchor="ls")
    mask = np.asarray(image)
    if 0 < (peak := int(mask.max())) < _MIN_PEAK_COVERAGE:
        mask = cv2.convertScaleAbs(mask, alpha=_MIN_PEAK_COVERAGE / peak)
    x, y, width, height = cv2.boundingRect((mask > _MAX_ANTIALIASING_COVERAGE).view(np.uint8))
    mask = mask[y : y + max(height, 1), x : x + max(width, 1)].copy()
    return TextBitmap(text, mask, x0 + x - 1, y0 + y - 1, font.getlength(text), [0, mask.shape[1]])


@cache
def measure_space_width(font_path: str) -> float:
    """Return the width of the font's space character, in ems."""
    return load_font(font_path, 32).getlength(" ") / 32


def join_bitmaps(bitmaps: Sequence[TextBitmap], tracking: float) -> TextBitmap:
    """Concatenate `bitmaps` into one word, with `tracking` pixels of extra letter spacing."""
    cursor, starts = 0.0, []
    for bitmap in bitmaps:
        starts.append(round(cursor) + bitmap.left)
        cursor += bitmap.advance + tracking
    left, top = min(starts), min(bitmap.top for bitmap in bitmaps)
    right = max(start + bitmap.mask.shape[1] for start, bitmap in zip(starts, bitmaps))
    bottom = max(bitmap.top + len(bitmap.mask) for bitmap in bitmaps)
    mask = np.zeros((bottom - top, right - left), np.uint8)
    boundaries: list[float] = [0]
    for start, bitmap in zip(starts, bitmaps):
        x, y, (height, width) = start - left, bitmap.top - top, bitmap.mask.shape
        view = mask[y : y + height, x : x + width]
        np.maximum(view, bitmap.mask, out=view)
        if len(boundaries) > 1:
            # The boundary between two neighbors is the midpoint of their gap or overlap.
            boundaries[-1] = max((boundaries[-1] + x) / 2, boundaries[-2] + 0.5)
        boundaries += [x + boundary for boundary in bitmap.boundaries[1:]]
    boundaries[-1] = max(right - left, boundaries[-2] + 0.5)
    text = "".join(bitmap.text for bitmap in bitmaps)
    return TextBitmap(text, mask, left, top, cursor - tracking, boundaries)


def _rasterize_shaped_word(
    font_path: str, em: int, chars: tuple[str, ...], right_to_left: bool
) -> TextBitmap:
    """Rasterize a word with text shaping. The widths of its prefixes give the boundaries."""
    bitmap = _rasterize_text(font_path, em, "".join(chars), True)
    font = load_font(font_path, em, True)
    # A zero-width joiner keeps the last letter of a prefix in its joined form.
    joiner = "\u200d" * right_to_left
    ends = [font.getlength("".join(chars[:count]) + joiner) for count in range(1, len(chars))]
    if right_to_left:
        ends = [bitmap.advance - end for end in reversed(ends)]
    width = bitmap.mask.shape[1]
    boundaries = np.sort(np.clip([0, *(end - bitmap.left for end in ends), width], 0, width))
    # Blending with uniform boundaries keeps every character's width positive, also in ligatures.
    boundaries = 0.95 * boundaries + 0.05 * np.linspace(0, width, len(boundaries))
    return bitmap._replace(boundaries=boundaries.tolist())


def _rotate_glyph(glyph: TextBitmap, em: int, is_cjk: bool) -> TextBitmap:
    """Rotate a glyph 90° counterclockwise, so that it is upright in a line that runs downward."""
    height, width = glyph.mask.shape
    advance = max(em, height) if is_cjk else height + 0.15 * em
    left, top = int(advance - height) // 2, -width // 2
    return TextBitmap(glyph.text, np.rot90(glyph.mask), left, top, advance, [0, height])


def _rasterize_word(
    font_path: str, em: int, script: str, chars: tuple[str, ...], tracking: float, vertical: bool
) -> TextBitmap:
    if script in SHAPED_SCRIPTS:
        return _rasterize_shaped_word(font_path, em, chars, script in RIGHT_TO_LEFT_SCRIPTS)
    rasterize_glyph = _get_cached_rasterizer(_rasterize_text, em, _GLYPH_CACHE_SIZE)
    glyphs = [rasterize_glyph(font_path, em, char) for char in chars]
    if vertical:
        glyphs = [_rotate_glyph(glyph, em, script in CJK_SCRIPTS) for glyph in glyphs]
    return join_bitmaps(glyphs, tracking * em)


@cache
def _get_cached_rasterizer(
    rasterize: Callable[..., TextBitmap], em: int, max_entries: int
) -> Callable[..., TextBitmap]:
    """Wrap `rasterize` in one LRU cache per `em`. Large sizes get fewer entries to bound memory."""
    return lru_cache(min(max_entries, max_entries * 32**2 // em**2 * 2))(rasterize)


def get_word_rasterizer(em: int, use_cache: bool) -> Callable[..., TextBitmap]:
    """Return the function that rasterizes words at `em` pixels per em.

    Its arguments are `(font_path, em, script, chars, tracking, vertical)`. `tracking` is the extra
    letter spacing in ems, and `vertical` rotates each glyph for vertical writing.
    """
    if use_cache:
        return _get_cached_rasterizer(_rasterize_word, em, _WORD_CACHE_SIZE)
    return _rasterize_word
