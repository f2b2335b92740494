"""Write a PDF page by page. PDFium and Pillow would buffer all pages and add metadata."""

import math
import zlib
from typing import BinaryIO

from holotext_mm.io.resolution import Resolution
from holotext_mm.redaction.compression import ImageStream
from holotext_mm.redaction.invisible_text import InvisibleFont

POINTS_PER_INCH = 72
MAX_PAGE_SIDE = 14400  # In user space units. A larger page needs /UserUnit.
IMAGE_INSET = 1e-6  # Of a side. Viewers round an image's bounds outward, and would resample it.
CATALOG_ID, PAGE_TREE_ID, FONTS_ID = 1, 2, 3  # These objects are written last.


class PdfWriter:
    """Writes pages that consist of one image and, optionally, invisible text.

    Args:
        file: An empty binary file.

    Attributes:
        font: Builds the text operators for `write_page`.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.font = InvisibleFont()
        self._file = file
        self._offsets = [0] * FONTS_ID  # Of each object, by its ID minus 1.
        self._page_ids: list[int] = []
        self._has_text = False
        file.write(b"%PDF-1.6\n%\xe2\xe3\xcf\xd3\n")  # The comment marks the file as binary.

    def write_page(
        self, image: ImageStream, size: tuple[int, int], dpi: Resolution, text_operators: str
    ) -> None:
        """Append a page of `size` (width, height) pixels. The text has pixel coordinates."""
        sides = [side * POINTS_PER_INCH / resolution for side, resolution in zip(size, dpi)]
        user_unit = math.ceil(max(sides) / MAX_PAGE_SIDE)
        width, height = (round(side / user_unit, 4) for side in sides)
        image_id = self._write_object(
            f"/Type/XObject/Subtype/Image/Width {size[0]}/Height {size[1]}{image.entries}",
            image.data,
        )
        scale = 1 - 2 * IMAGE_INSET
        content = f"q {width * scale:f} 0 0 {height * scale:f} {width * IMAGE_INSET:f}"
        content += f" {height * IMAGE_INSET:f} cm /Picture Do Q"
        if text_operators:
            self._has_text = True
            content += f"\n{width / size[0]:.8f} 0 0 {-height / size[1]:.8f} 0 {height:f} cm"
            content += f"\n{text_operators}"
        content_id = self._write_compressed_object("", content.encode())
        page_id = self._write_object(
            f"/Type/Page/Parent {PAGE_TREE_ID} 0 R/MediaBox[0 0 {width:f} {height:f}]"
            + (f"/UserUnit {user_unit}" if user_unit > 1 else "")
            + f"/Contents {content_id} 0 R"
            f"/Resources<</XObject<</Picture {image_id} 0 R>>/Font {FONTS_ID} 0 R>>"
        )
        self._page_ids.append(page_id)

    def write_trailer(self) -> None:
        """Write the font, the page tree, the catalog and the cross-reference table."""
        fonts = ""
        if self._has_text:
            font_id = self._write_object(self.font.write_objects(self._write_compressed_object))
            fonts = f"/Invisible {font_id} 0 R"
        self._write_object(fonts, object_id=FONTS_ID)
        kids = " ".join(f"{page_id} 0 R" for page_id in self._page_ids)
        page_tree = f"/Type/Pages/Count {len(self._page_ids)}/Kids[{kids}]"
        self._write_object(page_tree, object_id=PAGE_TREE_ID)
        self._write_object(f"/Type/Catalog/Pages {PAGE_TREE_ID} 0 R", object_id=CATALOG_ID)
        xref_offset, xref_size = self._file.tell(), len(self._offsets) + 1
        xref_rows = "".join(f"{offset:010} 00000 n \n" for offset in self._offsets)
        self._file.write(
            f"xref\n0 {xref_size}\n0000000000 65535 f \n{xref_rows}"
            f"trailer\n<</Size {xref_size}/Root {CATALOG_ID} 0 R>>\n"
            f"startxref\n{xref_offset}\n%%EOF\n".encode()
        )

    def _write_compressed_object(self, entries: str, stream: bytes | None) -> int:
        if stream is None:
            return self._write_object(entries)
        return self._write_object(f"{entries}/Filter/FlateDecode", zlib.compress(stream))

    def _write_object(
        self, entries: str, stream: bytes | None = None, object_id: int | None = None
    ) -> int:
        if object_id is None:
            self._offsets.append(0)
            object_id = len(self._offsets)
        self._offsets[object_id - 1] = self._file.tell()
        length = "" if stream is None else f"/Length {len(stream)}"
        self._file.write(f"{object_id} 0 obj\n<<{entries}{length}>>\n".encode())
        body = b"" if stream is None else b"stream\n%b\nendstream\n" % stream
        self._file.write(body + b"endobj\n")
        return object_id
