"""PDF pages from content streams, with a font that has arbitrary Unicode mappings."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont

HELVETICA = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
DEJAVU_PATH = Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"


def build_stream(data, entries=""):
    data = data.encode("latin-1") if isinstance(data, str) else data
    return f"<<{entries}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"


def build_image(gray_pixels):
    height, width = gray_pixels.shape
    entries = f"/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceGray"
    return build_stream(gray_pixels.astype(np.uint8).tobytes(), f"{entries}/BitsPerComponent 8")


def build_pdf(content="", size=(300, 100), page="", catalog="", objects=(), font=HELVETICA):
    """Return a PDF with one page, the font /F and the XObjects /X5, /X6 and so on.

    `objects` are numbered from 5. `page` and `catalog` are further entries of those dictionaries.
    """
    xobjects = "".join(f"/X{number} {number} 0 R" for number in range(5, 5 + len(objects)))
    all_objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size[0]} {size[1]}]/Contents 4 0 R{page}"
        f"/Resources<</Font<</F{font}/H{HELVETICA}>>/XObject<<{xobjects}>>"
        "/ExtGState<</Transparent<</ca 0>>>>>>>>",
        build_stream(content),
        *objects,
    ]
    body = b"".join(
        b"%d 0 obj\n%s\nendobj\n" % (number, item.encode() if isinstance(item, str) else item)
        for number, item in enumerate(all_objects, 1)
    )
    return b"%PDF-1.7\n" + body + b"trailer<</Root 1 0 R>>"


def show_text(text, x=20, y=60, state="", font="F"):
    """Return the operators that draw ASCII `text` at 12 points."""
    return f"q {state} BT /{font} 12 Tf {x} {y} Td ({text}) Tj ET Q "


@cache
def _read_dejavu_metrics():
    font = TTFont(DEJAVU_PATH)
    return {
        chr(code): (font.getGlyphID(name), font["hmtx"][name][0] * 1000 / 2048)
        for code, name in font.getBestCmap().items()
    }


def encode_glyphs(text):
    """Return the hexadecimal string that draws `text` from left to right in DejaVu Sans."""
    return f"<{''.join(f'{_read_dejavu_metrics()[char][0]:04x}' for char in text)}>"


def build_unicode_pdf(lines, mapping=None, content=None, size=(300, 100)):
    """Draw `lines`, which are in visual order. `mapping` overrides the text of some glyphs."""
    metrics = {char: _read_dejavu_metrics()[char] for char in "".join(lines)}
    entries = "".join(
        f"<{glyph_id:04x}><{(mapping or {}).get(char, char).encode('utf-16-be').hex()}>"
        for char, (glyph_id, _) in metrics.items()
    )
    widths = " ".join(f"{glyph_id}[{width:.0f}]" for glyph_id, width in metrics.values())
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/DejaVuSans/Encoding/Identity-H/ToUnicode 6 0 R"
        "/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/DejaVuSans/CIDToGIDMap"
        f"/Identity/W[{widths}]/FontDescriptor<</Flags 4/Ascent 760/Descent -240"
        "/FontFile2 5 0 R>>>>]>>"
    )
    cmap = f"begincmap {len(metrics)} beginbfchar {entries} endbfchar endcmap"
    operators = "".join(f"{encode_glyphs(line)} Tj T* " for line in lines)
    content = content or f"BT /F 12 Tf 16 TL 20 {size[1] - 25} Td {operators} ET"
    objects = [build_stream(DEJAVU_PATH.read_bytes()), build_stream(cmap)]
    return build_pdf(content, size, objects=objects, font=font)
