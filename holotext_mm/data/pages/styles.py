"""Random fonts and color themes for web pages and charts."""

import colorsys
from dataclasses import dataclass

from holotext_mm.data.render.random_source import RandomSource

# Families from Debian's packages, by category. Earlier entries are sampled more often, because
# they resemble Arial, Calibri, Verdana, Times and Courier.
FONT_FAMILIES = dict(
    sans="Liberation Sans, Carlito, DejaVu Sans, Nimbus Sans, Roboto, Open Sans, Inter, Noto Sans, "
    "Liberation Sans Narrow, Lato, Cantarell, PT Sans, Roboto Condensed, Cabin, URW Gothic, Go, "
    "CMU Sans Serif, Quicksand, Play, Dosis, Comic Neue, Linux Biolinum O, Yanone Kaffeesatz",
    serif="Liberation Serif, Nimbus Roman, DejaVu Serif, Caladea, CMU Serif, Noto Serif, C059, "
    "P052, PT Serif, EB Garamond, URW Bookman, Linux Libertine O, Roboto Slab, Old Standard TT",
    mono="Liberation Mono, DejaVu Sans Mono, Nimbus Mono PS, Courier Prime, Inconsolata, Hack, "
    "Noto Sans Mono, JetBrains Mono, CMU Typewriter Text, FreeMono, PT Mono, Go Mono, OCR B, OCRA, "
    "Anonymous Pro, Px IBM VGA8, IBM 3270",
    receipt="Px IBM VGA8, Px IBM MDA, DotGothic16, Px IBM EGA8, Inconsolata, DejaVu Sans Mono, "
    "Px VGA SquarePx, Px IBM CGA-2y, IBM 3270, OCR B, Liberation Sans Narrow",
    handwriting="DkgHandwriting, Breip, Kristi, Dancing Script, femkeklaver, Domestic Manners, "
    "Rufscript, Steve, Delphine, Ecolier_court, Humor Sans, Comic Neue, Yusei Magic, Z003",
    seven_segment="DSEG7 Classic, DSEG7 Modern, DSEG7 Classic Mini, DSEG14 Classic",
    cjk="Noto Sans CJK SC, AR PL UMing CN, Noto Serif CJK SC, AR PL UKai CN, WenQuanYi Micro Hei",
    arabic="Noto Naskh Arabic, Noto Sans Arabic, Noto Kufi Arabic",
)
BODY_CATEGORY_WEIGHTS = dict(sans=5.5, serif=3, mono=1.5)
# The (min lightness, max lightness, max saturation) of each field of a dark `Theme`.
_DARK_THEME_RANGES = (
    (0, 0.2, 0.6),
    (0.65, 1, 0.5),
    (0.12, 0.3, 0.5),
    (0.25, 0.8, 0.2),
    (0.6, 0.8, 1),
)


def sample_font_family(rng: RandomSource, category: str | None = None) -> str:
    """Return a family from a category of `FONT_FAMILIES`, by default a category for body text."""
    names = FONT_FAMILIES[category or rng.choose_key(BODY_CATEGORY_WEIGHTS)].split(", ")
    return rng.choices(names, [1 / (rank + 3) for rank in range(len(names))])[0]


def sample_font_stack(rng: RandomSource, category: str | None = None) -> str:
    """Return a CSS `font-family` value: a family of `category`, then CJK and Arabic fallbacks."""
    return ",".join(f"'{sample_font_family(rng, name)}'" for name in (category, "cjk", "arabic"))


def sample_hex_color(
    rng: RandomSource, min_lightness: float, max_lightness: float, max_saturation: float = 1.0
) -> str:
    """Return a "#rrggbb" color of random hue. The limits are HLS values from 0 to 1."""
    hue, lightness = rng.random(), rng.uniform(min_lightness, max_lightness)
    rgb = colorsys.hls_to_rgb(hue, lightness, max_saturation * rng.random())
    return "#" + bytes(round(255 * value) for value in rgb).hex()


@dataclass
class Theme:
    """The colors of a page, as "#rrggbb" strings.

    Attributes:
        background: The page background.
        text: Body text.
        panel: A secondary background, similar to `background`.
        rule: Borders and grid lines.
        accent: Contrasts with `background`, both as a text color and behind inverted text.
    """

    background: str
    text: str
    panel: str
    rule: str
    accent: str


def sample_theme(rng: RandomSource, dark_probability: float) -> Theme:
    """Return a random light or dark theme."""
    if rng.bernoulli(dark_probability):
        return Theme(*(sample_hex_color(rng, *limits) for limits in _DARK_THEME_RANGES))
    background = "#ffffff" if rng.bernoulli(0.65) else sample_hex_color(rng, 0.85, 1)
    text = "#000000" if rng.bernoulli(0.5) else sample_hex_color(rng, 0, 0.42, 0.3)
    rule = text if rng.bernoulli(0.5) else sample_hex_color(rng, 0.5, 0.88, 0.2)
    panel, accent = sample_hex_color(rng, 0.75, 0.96, 0.7), sample_hex_color(rng, 0.2, 0.42)
    return Theme(background, text, panel, rule, accent)
