"""Discovery of system fonts, their script coverage, and the train/held-out split by family."""

import re
import zlib
from functools import cache, lru_cache
from pathlib import Path

from fontTools.ttLib import TTFont
from PIL import ImageFont, features

from holotext_mm.errors import InputError

from .text import ALPHABETS, SHAPED_SCRIPTS

FONT_INSTALL_COMMAND = (
    "sudo apt-get install fonts-noto-core fonts-noto-cjk fonts-dejavu-core fonts-liberation "
    "fonts-open-sans fonts-roboto-unhinted fonts-lato fonts-urw-base35 fonts-freefont-ttf "
    "fonts-comic-neue fonts-cabin fonts-oxygen fonts-league-spartan fonts-lobster "
    "fonts-dancingscript fonts-ebgaramond fonts-quicksand fonts-cantarell libfribidi0"
)
FONT_DIRECTORIES = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/Library/Fonts",
    "/System/Library/Fonts",
    "C:/Windows/Fonts",
)
BUILTIN_FONT_PATH = ""  # Sentinel path that selects Pillow's built-in font.
# Symbol fonts, weights that are invisible at small sizes, and Noto fonts for unsupported scripts.
_EXCLUDED_FILE_NAMES = re.compile(
    r"symbol|dingbat|dings|D050000L|emoji|math|initials|lastresort|hairline|thin"
    r"|^Noto(?!(Sans|Serif)?(Display|Mono)?-|.*(CJK|Arabic|Devanagari|Hebrew))",
    re.IGNORECASE,
)
_HELD_OUT_MODULUS = 8  # About one Latin family in this many is held out.

FontFamilies = tuple[tuple[str, ...], ...]  # The font paths of each family.


def _normalize_family_name(name: str) -> str:
    """Map the widths, optical sizes and scripts of a typeface to one name, and so to one split."""
    first_word, *other_words = name.lower().split()
    styles = ("mono", "sans", "serif", "roman", "gothic", "bookman", "kufi", "naskh")
    return " ".join([first_word, *[style for style in styles if style in other_words][:1]])


def _read_font_metadata(path: Path) -> tuple[str, list[str]]:
    """Return a font's family name and the scripts whose alphabet it covers completely."""
    try:
        with path.open("rb") as file:
            font = TTFont(file, fontNumber=0, lazy=True)
            font.setGlyphOrder([])  # Glyph names are slow to read, and not needed.
            code_points = font.getBestCmap() or {}
            family = _normalize_family_name(font["name"].getBestFamilyName())
    except Exception:  # fontTools raises many types for a corrupt file. The scan must continue.
        return "", []
    return family, [
        script
        for script, alphabet in ALPHABETS.items()
        if all(ord(char) in code_points for char in alphabet)
    ]


@cache
def _scan_font_directories(directories: tuple[str, ...]) -> dict[str, dict[str, list[str]]]:
    """Return the font paths by script and then by family, in a stable order."""
    paths_by_name = {
        path.name: path
        for directory in directories
        for path in sorted(Path(directory).expanduser().rglob("*.[ot]t[fc]"))
        if not _EXCLUDED_FILE_NAMES.search(path.name)
    }
    families_by_script: dict[str, dict[str, list[str]]] = {}
    for _, path in sorted(paths_by_name.items()):
        family, scripts = _read_font_metadata(path)
        for script in scripts:
            if script not in SHAPED_SCRIPTS or features.check("raqm"):
                families_by_script.setdefault(script, {}).setdefault(family, []).append(str(path))
    return families_by_script


def find_fonts(split: str) -> dict[str, FontFamilies]:
    """Return the font families of each script that has at least one in `split`.

    Args:
        split: "train", "held_out" or "builtin".

    Raises:
        InputError: If `split` is unknown or has no installed fonts.
    """
    if split == "builtin":
        return {"latin": ((BUILTIN_FONT_PATH,),)}
    if split not in ("train", "held_out"):
        raise InputError(f"fonts must be 'train', 'held_out' or 'builtin', got {split!r}")
    families_by_script = _scan_font_directories(FONT_DIRECTORIES)
    held_out_names = {
        name
        for name in families_by_script.get("latin", ())
        if zlib.crc32(name.encode()) % _HELD_OUT_MODULUS == 0
    }
    for families in families_by_script.values():
        if held_out_names.issuperset(families):  # Every script must keep a training font.
            held_out_names -= set(families)
    selected = {
        script: tuple(
            tuple(paths)
            for name, paths in families.items()
            if (name in held_out_names) == (split == "held_out")
        )
        for script, families in families_by_script.items()
    }
    if not any(selected.values()):
        raise InputError(
            f"no installed font matches fonts={split!r}; "
            f"use fonts='builtin', or run: {FONT_INSTALL_COMMAND}"
        )
    return {script: families for script, families in selected.items() if families}


@cache
def is_slanted(path: str) -> bool:
    """Return whether the file name indicates an italic, oblique or cursive font."""
    return bool(re.search("italic|oblique|script|lobster", Path(path).name, re.IGNORECASE))


@lru_cache(maxsize=1024)
def load_font(path: str, em: int, use_shaping: bool = False) -> ImageFont.FreeTypeFont:
    """Load a font at `em` pixels per em. `use_shaping` selects the Raqm layout engine."""
    if path != BUILTIN_FONT_PATH:
        engine = ImageFont.Layout.RAQM if use_shaping else ImageFont.Layout.BASIC
        return ImageFont.truetype(path, em, layout_engine=engine)
    font = ImageFont.load_default(em)
    if not isinstance(font, ImageFont.FreeTypeFont):
        raise InputError("rendering requires a Pillow build with FreeType support")
    return font
