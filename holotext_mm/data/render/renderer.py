"""The renderer's options and the selection of a scene type."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from holotext_mm.errors import InputError

from .adverts import draw_advert
from .backgrounds import draw_clutter
from .camera import degrade_image
from .canvas import Canvas, Scene
from .documents import draw_page, draw_receipt, draw_screenshot
from .fonts import FONT_INSTALL_COMMAND, find_fonts
from .handwriting import draw_handwriting
from .marks import draw_form_marks
from .random_source import RandomSource
from .signs import draw_huge_text, draw_isolated_characters, draw_signs
from .typography import draw_comb_fields, draw_dot_matrix, draw_drop_caps, draw_vertical_text

_DRAW_FUNCTIONS = {
    "scene": draw_signs,
    "page": draw_page,
    "receipt": draw_receipt,
    "screenshot": draw_screenshot,
    "lone": draw_isolated_characters,
    "huge": draw_huge_text,
    "clutter": draw_clutter,
    "marks": draw_form_marks,
    "advert": draw_advert,
    "handwriting": draw_handwriting,
    "drop_cap": draw_drop_caps,
    "dot_matrix": draw_dot_matrix,
    "comb": draw_comb_fields,
    "vertical": draw_vertical_text,
}
DEFAULT_TYPE_WEIGHTS = dict(
    scene=0.48,
    page=0.17,
    receipt=0.06,
    screenshot=0.08,
    lone=0.07,
    huge=0.07,
    clutter=0.07,
    marks=0.0,
    advert=0.0,
    handwriting=0.0,
    drop_cap=0.0,
    dot_matrix=0.0,
    comb=0.0,
    vertical=0.0,
)
DEFAULT_SCRIPT_WEIGHTS = dict(
    latin=0.65,
    chinese=0.15,
    japanese=0.04,
    korean=0.04,
    cyrillic=0.04,
    arabic=0.04,
    devanagari=0.04,
    greek=0.0,
    hebrew=0.0,
)


def _validate_weights(
    parameter: str, weights: Mapping[str, float], defaults: Mapping[str, float]
) -> dict[str, float]:
    """Return the positive `weights` in the order of `defaults`, so key order affects no scene."""
    if unknown_keys := [key for key in weights if key not in defaults]:
        raise InputError(f"{parameter} keys must be among {list(defaults)}, got {unknown_keys}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise InputError(f"{parameter} weights must be finite and >= 0, got {dict(weights)}")
    if not any(weights.values()):
        raise InputError(f"{parameter} must have at least one weight > 0, got {dict(weights)}")
    return {key: weights[key] for key in defaults if weights.get(key)}


class Renderer:
    """Renders synthetic scenes with character, word and line labels.

    Args:
        size: Image (width, height), in pixels.
        kinds: Relative weight of each scene type. None selects `DEFAULT_TYPE_WEIGHTS`.
        scripts: Relative weight of each script. None selects the entries of
            `DEFAULT_SCRIPT_WEIGHTS` that have a font.
        fonts: "train" or "held_out" for that split of the system fonts, or "builtin" for Pillow's
            built-in font, which covers only Latin.
        backgrounds: Text-free (H, W, 3) RGB uint8 images. If empty, backgrounds are procedural.
        text_height: (min, max) font size in pixels, which overrides each scene type's range.

    Raises:
        InputError: If an option is invalid, or no font covers a requested script.
    """

    def __init__(
        self,
        size: tuple[int, int] = (256, 256),
        kinds: Mapping[str, float] | None = None,
        scripts: Mapping[str, float] | None = None,
        fonts: str = "train",
        backgrounds: Sequence[np.ndarray] = (),
        text_height: tuple[float, float] | None = None,
    ) -> None:
        if len(size) != 2 or min(size) < 1:
            raise InputError(f"size must be (width, height) with both >= 1, got {size}")
        if text_height and not (len(text_height) == 2 and 2 <= text_height[0] <= text_height[1]):
            raise InputError(
                f"text_height must be (min, max) with 2 <= min <= max, got {text_height}"
            )
        for index, image in enumerate(backgrounds):
            if image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
                raise InputError(
                    f"backgrounds[{index}] must be a non-empty RGB uint8 array of shape (H, W, 3), "
                    f"got {image.dtype} of shape {image.shape}"
                )
        self.size = (int(size[0]), int(size[1]))
        if kinds is None:
            kinds = DEFAULT_TYPE_WEIGHTS
        self.kinds = _validate_weights("kinds", kinds, DEFAULT_TYPE_WEIGHTS)
        self.fonts = find_fonts(fonts)
        if scripts is None:
            scripts = {script: DEFAULT_SCRIPT_WEIGHTS[script] for script in self.fonts}
        self.scripts = _validate_weights("scripts", scripts, DEFAULT_SCRIPT_WEIGHTS)
        if missing_scripts := [script for script in self.scripts if script not in self.fonts]:
            raise InputError(
                f"scripts must be among {list(self.fonts)} with fonts={fonts!r}, got "
                f"{missing_scripts}; fonts='train' covers all scripts after: {FONT_INSTALL_COMMAND}"
            )
        self.backgrounds = backgrounds
        self.text_height = text_height

    def render(self, seed: int) -> Scene:
        """Render one scene. It depends only on `seed`, the options and the installed fonts."""
        rng = RandomSource(int(seed))
        scene_type = rng.choose_key(self.kinds)
        canvas = Canvas(
            rng, *self.size, self.fonts, self.scripts, self.backgrounds, self.text_height
        )
        _DRAW_FUNCTIONS[scene_type](canvas)
        image = degrade_image(canvas, optical=scene_type != "screenshot")
        return Scene(image, canvas.strokes, canvas.words, canvas.lines, scene_type)
