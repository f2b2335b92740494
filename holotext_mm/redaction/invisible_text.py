"""An invisible PDF text layer in any script: a font of one empty glyph, and a /ToUnicode map."""

import io
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from holotext_mm.method.geometry.polygons import get_end_quads
from holotext_mm.recognition.results import ReadLine, ReadWord

# The glyph's metrics, in thousandths of the font size.
ADVANCE, ASCENT, DESCENT = 500, 800, 200
# In text heights. Text extractors find spaces by the gaps between words, which this margin closes.
WORD_MARGIN = 0.12
MAX_CODE = 0xFFFF
MAX_CMAP_BLOCK_LENGTH = 100  # The limit of the CMap format.
MAX_BASELINE_ANGLE = 10  # In degrees, between a word and the line whose baseline it takes.

ObjectWriter = Callable[[str, bytes | None], int]  # Writes (entries, stream) and returns the ID.


class InvisibleFont:
    """Assigns a two-byte code to each character that a document uses."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def build_text_operators(self, words: Iterable[ReadWord], lines: Sequence[ReadLine]) -> str:
        """Return the operators that stretch each word over its polygon, in pixels with y down."""
        operators = []
        for word in words:
            line = lines[word.line]
            text = _convert_to_visual_order(word.text)
            origin, advance, up = _locate_word(word, line)
            # The font size is the text height, and the horizontal scale fits the word's length.
            height = max(float(np.hypot(*up)), 0.1)
            x_axis = advance / (len(text) * ADVANCE / 1000 * height)
            matrix = " ".join(f"{value:.4f}" for value in (*x_axis, *up / height, *origin))
            text += " " * (line.text[word.span[1] : word.span[1] + 1] == " ")
            codes = "".join(f"{self._assign_code(char):04X}" for char in text)
            operators.append(f"/Invisible {height:.2f} Tf {matrix} Tm <{codes}> Tj")
        return "\n".join(["BT 3 Tr", *operators, "ET"]) if operators else ""

    def write_objects(self, write_object: ObjectWriter) -> str:
        """Write the objects that the font refers to, and return the entries of its dictionary."""
        program = _build_font_program()
        program_id = write_object(f"/Length1 {len(program)}", program)
        descriptor_id = write_object(
            f"/Type/FontDescriptor/FontName/Invisible/Flags 5/ItalicAngle 0/StemV 80"
            f"/FontBBox[0 -{DESCENT} {ADVANCE} {ASCENT}]/Ascent {ASCENT}/Descent -{DESCENT}"
            f"/CapHeight {ASCENT}/FontFile2 {program_id} 0 R",
            None,
        )
        glyph_map_id = write_object("", b"\0\1" * (len(self._codes) + 1))
        descendant_id = write_object(
            f"/Type/Font/Subtype/CIDFontType2/BaseFont/Invisible/DW {ADVANCE}"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
            f"/FontDescriptor {descriptor_id} 0 R/CIDToGIDMap {glyph_map_id} 0 R",
            None,
        )
        return (
            "/Type/Font/Subtype/Type0/BaseFont/Invisible/Encoding/Identity-H"
            f"/DescendantFonts[{descendant_id} 0 R]"
            f"/ToUnicode {write_object('', self._build_unicode_map())} 0 R"
        )

    def _assign_code(self, char: str) -> int:
        if char not in self._codes and len(self._codes) < MAX_CODE:
            self._codes[char] = len(self._codes) + 1
        return self._codes.get(char, 0)

    def _build_unicode_map(self) -> bytes:
        rows = [
            f"<{code:04X}> <{char.encode('utf-16-be', 'replace').hex()}>"
            for char, code in self._codes.items()
        ]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
        ]
        for start in range(0, len(rows), MAX_CMAP_BLOCK_LENGTH):
            block = rows[start : start + MAX_CMAP_BLOCK_LENGTH]
            lines += [f"{len(block)} beginbfchar", *block, "endbfchar"]
        lines.append("endcmap CMapName currentdict /CMap defineresource pop end end")
        return "\n".join(lines).encode()


def _convert_to_visual_order(text: str) -> str:
    """Reverse right-to-left text, which a PDF stores as it is displayed."""
    if not any(unicodedata.bidirectional(char) in ("R", "AL") for char in text):
        return text
    from bidi import get_display

    return str(get_display(text))


def _locate_word(word: ReadWord, line: ReadLine) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the start of a word's baseline, the vector to its end, and the upward em vector.

    The words of a straight line share its baseline and height, so that they are selected as one.
    """
    word_quad, line_quad = get_end_quads([word.polygon, line.polygon])
    is_aligned = abs((word.angle - line.angle + 180) % 360 - 180) < MAX_BASELINE_ANGLE
    quad, angle = (
        (line_quad, line.angle)
        if is_aligned and len(line.polygon) == 4
        else (word_quad, word.angle)
    )
    direction = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    normal = direction[::-1] * (1, -1)
    top, bottom = quad[:2].mean(0) @ normal, quad[2:].mean(0) @ normal
    start, end = np.sort(
        [word_quad[[0, 3]].mean(0) @ direction, word_quad[1:3].mean(0) @ direction]
    )
    margin = min(WORD_MARGIN * (top - bottom), (end - start) / 4)
    if " " in line.text[max(word.span[0] - 1, 0) : word.span[1] + 1]:
        start, end = start + margin, end - margin
    baseline = bottom + (top - bottom) * DESCENT / 1000
    return start * direction + baseline * normal, (end - start) * direction, (top - bottom) * normal


def _build_font_program() -> bytes:
    """Return a TrueType font whose glyph 1 paints nothing but has the full advance and height."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    pen = TTGlyphPen(None)
    pen.moveTo((0, -DESCENT))  # Viewers take the box of a selection from the outline's bounds.
    pen.lineTo((ADVANCE, ASCENT))
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "empty": pen.glyph()}
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (ADVANCE, 0)))
    builder.setupHorizontalHeader(ascent=ASCENT, descent=-DESCENT)
    builder.setupNameTable(dict(familyName="Invisible", styleName="Regular"))
    builder.setupPost()
    builder.updateHead(created=0, modified=0)  # The copy must not record when it was made.
    buffer = io.BytesIO()
    builder.save(buffer)
    return buffer.getvalue()
