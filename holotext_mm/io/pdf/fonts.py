"""Detection of text that PDFium cannot draw, because its font is neither embedded nor installed."""

import ctypes
import re
from collections import Counter
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from holotext_mm.io.pdf.objects import PageObjects, get_address

MAX_BUILTIN_CODE_POINT = 0xFF  # PDFium's built-in fonts cover Latin-1.
MAX_NAME_BYTES = 128
MAX_UNMAPPED_CODES = 7  # Per font and page. More are glyph indices, which need the original font.
SYMBOL_FONTS = re.compile("Symbol|dings|Dingbats")


def read_font_name(font: Any) -> str:
    """Return a font's /BaseFont, with unprintable characters escaped."""
    buffer = ctypes.create_string_buffer(MAX_NAME_BYTES)
    raw.FPDFFont_GetBaseFontName(font, buffer, MAX_NAME_BYTES)
    return repr(buffer.value)[2:-1]


def check_fonts(page: pdfium.PdfPage, objects: PageObjects) -> None:
    """Raise ValueError if a letter of the page has no glyph in the font that replaces its own."""
    fonts = {
        get_address(font): font for font in map(raw.FPDFTextObj_GetFont, objects.texts.values())
    }
    substituted = {address for address, font in fonts.items() if _is_substituted(font)}
    if not substituted:
        return
    checked_glyphs = set()
    unmapped_counts = Counter[int]()
    with closing(page.get_textpage()) as text_page:
        for index in range(text_page.count_chars()):
            code = raw.FPDFText_GetUnicode(text_page.raw, index)
            is_unmapped = raw.FPDFText_HasUnicodeMapError(text_page.raw, index) == 1
            is_letter = MAX_BUILTIN_CODE_POINT < code < 0xFFFF and chr(code).isalpha()
            if not (is_unmapped or is_letter):
                continue
            text_object = raw.FPDFText_GetTextObject(text_page.raw, index)
            font = raw.FPDFTextObj_GetFont(text_object)
            address = get_address(font)
            is_painted = get_address(text_object) in objects.texts
            if address not in substituted or not is_painted or (address, code) in checked_glyphs:
                continue
            checked_glyphs.add((address, code))
            unmapped_counts[address] += is_unmapped
            problem = f"the font {read_font_name(font)} is not embedded"
            if unmapped_counts[address] > MAX_UNMAPPED_CODES and not SYMBOL_FONTS.search(problem):
                raise ValueError(f"{problem}, and its character codes have no Unicode values")
            if not is_unmapped and not raw.FPDFFont_GetGlyphPath(font, code, 1):
                raise ValueError(
                    f"{problem}, and no installed font replaces it for U+{code:04X}. Install a "
                    "font for that script, such as fonts-noto-cjk for Chinese, Japanese and Korean"
                )


def _is_substituted(font: Any) -> bool:
    """A Type 3 font is not embedded either, but has no font program."""
    if raw.FPDFFont_GetIsEmbedded(font):
        return False
    byte_count = ctypes.c_size_t()
    return bool(raw.FPDFFont_GetFontData(font, None, 0, byte_count) and byte_count.value)
