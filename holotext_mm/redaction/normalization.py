"""Unicode normalization and look-alike characters, for both patterns and text."""

import unicodedata
from functools import lru_cache

PUNCTUATION_FOLDING = str.maketrans(
    dict.fromkeys("\u2212\u2043\u02d7\u2500", "-")
    | dict.fromkeys("‘’‚‛′ʼ`´", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("\u2044\u2215", "/")
    | dict.fromkeys(map(chr, range(0xFDD0, 0xFDF0)), "\ufffd")  # The lattice's node markers.
)
# Characters that are identical or nearly so in common fonts: Latin and digits, Cyrillic, Greek.
LOOKALIKE_GROUPS = (
    *("Il1|ІΙӀ", "Oo0ОоΟο", "S5Ѕ", "B8ВΒ", "Z2Ζ", "AАΑ", "CС", "EЕΕ", "HНΗ", "KКΚ", "MМΜ"),
    *("PРΡ", "TТΤ", "XХΧ", "aа", "cс", "eе", "iі", "pр", "xх", "yу"),
    *("JЈ", "NΝ", "YУΥ", "jј", "kкκ", "mт", "sѕ", "vν"),  # An italic Cyrillic te looks like m.
)
LOOKALIKES = {char: group for group in LOOKALIKE_GROUPS for char in group}


@lru_cache(maxsize=2**14)
def normalize_text(text: str) -> str:
    """Apply NFKC, fold dashes, quotation marks and spaces, and remove format characters."""
    text = unicodedata.normalize("NFKC", text.translate(PUNCTUATION_FOLDING))
    return "".join(map(_fold_character, text.translate(PUNCTUATION_FOLDING)))


def _fold_character(char: str) -> str:
    if char.isspace():
        return char if char == "\n" else " "
    return {"Pd": "-", "Cf": ""}.get(unicodedata.category(char), char)


@lru_cache(maxsize=2**14)
def strip_accents(char: str) -> str:
    """Return the base letter of an accented character, and any other character unchanged."""
    decomposed = unicodedata.normalize("NFD", char)
    return decomposed[0] if all(map(unicodedata.combining, decomposed[1:])) else char
