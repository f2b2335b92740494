"""Comparison of drawn glyphs with a system font, for scripts that the recognizer cannot spell."""

import subprocess
from collections import defaultdict
from functools import lru_cache

import cv2
import numpy as np
from fontTools.unicodedata import script
from PIL import Image, ImageDraw, ImageFont

from holotext_mm.recognition.text_layer_glyphs import LayerGlyph
from holotext_mm.recognition.text_layer_lines import build_text_quad
from holotext_mm.visualization.crops import rectify_text

FONT_FAMILIES = ("Noto Serif,DejaVu Serif,serif", "Noto Sans,DejaVu Sans,sans")
# The isolated, initial, medial and final form of a letter, from zero-width joiners.
JOINING_FORMS = ("{}", "{}\u200d", "\u200d{}\u200d", "\u200d{}")
FONT_LOOKUP_TIMEOUT = 30  # Seconds. Fontconfig may first have to build its cache.
REFERENCE_FONT_SIZE = 32
TEMPLATE_SIZE = 12
MIN_LETTER_COUNT = 12
MAX_LETTER_COUNT = 64
ASPECT_RATIO_WEIGHT = 0.5
# The mean rank of each letter's own reference, from 0 to 1, is 0.5 if the text is arbitrary.
MIN_MEAN_RANK = 0.7


def have_matching_shapes(glyphs: list[LayerGlyph], pixels: np.ndarray) -> bool | None:
    """Return whether the letters of one font resemble the letters that the layer has for them.

    Args:
        glyphs: Glyphs of one font.
        pixels: The (H, W, 3) rendered page.

    Returns:
        None if there are too few distinct letters, or if no installed font has them.
    """
    glyphs_by_script: dict[str, dict[str, LayerGlyph]] = defaultdict(dict)
    for glyph in glyphs:
        if len(glyph.text) == 1 and glyph.text.isalpha() and not glyph.is_upright:
            glyphs_by_script[script(glyph.text)].setdefault(glyph.text, glyph)
    glyphs_by_letter = max(glyphs_by_script.values(), key=len, default={})
    letters = list(glyphs_by_letter)[:MAX_LETTER_COUNT]
    if len(letters) < MIN_LETTER_COUNT:
        return None
    fonts = _find_reference_fonts(letters)
    if not fonts:
        return None
    forms = JOINING_FORMS if script(letters[0]) == "Arab" else JOINING_FORMS[:1]
    references = np.array(
        [
            [_render_template(font, form.format(letter)) for font in fonts for form in forms]
            for letter in letters
        ]
    )
    ranks = []
    for index, letter in enumerate(letters):
        template = _crop_template(glyphs_by_letter[letter], pixels)
        distances = np.linalg.norm(references - template, axis=2).min(1)
        ranks.append((distances > distances[index]).sum() / (len(letters) - 1))
    return bool(np.mean(ranks) >= MIN_MEAN_RANK)


def _find_reference_fonts(letters: list[str]) -> list[str]:
    """Return the paths of a serif and a sans-serif font for the script of `letters`."""
    code_point = ord(sorted(letters)[len(letters) // 2])
    paths = (_match_font(families, code_point) for families in FONT_FAMILIES)
    return list(dict.fromkeys(path for path in paths if path))


@lru_cache(maxsize=256)
def _match_font(families: str, code_point: int) -> str | None:
    """Return the path of fontconfig's best font, if it has `code_point`."""
    pattern = f"{families}:charset={code_point:x}"
    try:
        output = subprocess.run(
            ["fc-match", "--format=%{charset}\n%{file}", pattern],
            capture_output=True,
            check=True,
            text=True,
            timeout=FONT_LOOKUP_TIMEOUT,
        ).stdout
        charset, _, path = output.partition("\n")
        ImageFont.truetype(path, REFERENCE_FONT_SIZE)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    ranges = ([int(bound, 16) for bound in item.split("-")] for item in charset.split())
    return path if any(bounds[0] <= code_point <= bounds[-1] for bounds in ranges) else None


@lru_cache(maxsize=4096)
def _render_template(font_path: str, text: str) -> np.ndarray:
    image = Image.new("L", (4 * REFERENCE_FONT_SIZE,) * 2)
    font = ImageFont.truetype(font_path, REFERENCE_FONT_SIZE)
    ImageDraw.Draw(image).text((REFERENCE_FONT_SIZE,) * 2, text, 255, font)
    return _build_template(np.asarray(image.crop(image.getbbox()), np.float32))


def _crop_template(glyph: LayerGlyph, pixels: np.ndarray) -> np.ndarray:
    quad = build_text_quad((glyph.left, glyph.top, glyph.right, glyph.bottom), glyph.angle)
    background = np.median(rectify_text(pixels, quad, 0.5).mean(2))
    return _build_template(np.abs(rectify_text(pixels, quad, 0).mean(2) - background))


def _build_template(ink: np.ndarray) -> np.ndarray:
    """Return a unit vector of the blurred (h, w) `ink`, followed by its log aspect ratio."""
    square = cv2.resize(ink, (TEMPLATE_SIZE, TEMPLATE_SIZE), interpolation=cv2.INTER_AREA)
    vector = cv2.GaussianBlur(square, (3, 3), 0).ravel()
    vector = vector - vector.mean()
    aspect_ratio = ASPECT_RATIO_WEIGHT * np.log(ink.shape[1] / ink.shape[0])
    return np.append(vector / (np.linalg.norm(vector) + 1e-6), aspect_ratio)
