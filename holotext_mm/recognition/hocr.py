"""Write recognition results as hOCR 1.2."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from holotext_mm import __version__
from holotext_mm.recognition.page_elements import (
    XML_DECLARATION,
    RecognizedPage,
    compute_bounds,
    convert_to_counterclockwise,
    generate_element_ids,
    iterate_nonempty_words,
)
from holotext_mm.recognition.text_decoding import replace_unprintable

if TYPE_CHECKING:
    from holotext_mm.recognition.results import ReadLine

HOCR_HEADER = f"""<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title></title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="holotext {__version__}"/>
<meta name="ocr-capabilities" content="ocr_page ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>
"""


def generate_hocr(pages: Iterable[RecognizedPage]) -> Iterator[str]:
    """Yield one hOCR document of all `pages` in chunks, holding one page in memory at a time.

    `ppageno` is the 0-based page number. It must be unique, so it continues to count across files.
    """
    yield XML_DECLARATION + HOCR_HEADER
    physical_page_number = -1
    for page_index, (path, page_number, reading) in enumerate(pages, 1):
        ids = generate_element_ids(page_index)
        physical_page_number = max(physical_page_number + 1, page_number - 1)
        # An unescaped quote or semicolon would terminate the `image` property.
        escaped_path = replace_unprintable(path).replace('"', "%22").replace(";", "%3B")
        title = (
            f'image "{escaped_path}"; bbox 0 0 {reading.width} {reading.height}; '
            f"ppageno {physical_page_number}"
        )
        if reading.dpi:
            title += "; scan_res {:.0f} {:.0f}".format(*reading.dpi)
        page = Element("div", {"class": "ocr_page"}, id=next(ids), title=title)
        for block in filter(lambda block: block.text, reading.blocks):
            title = _format_bbox(block.polygon)
            paragraph = SubElement(page, "p", {"class": "ocr_par"}, id=next(ids), title=title)
            paragraph.text = paragraph.tail = "\n"
            for line in filter(lambda line: line.text, block.lines):
                _append_line(paragraph, line, ids)
        yield tostring(page, "unicode", short_empty_elements=False) + "\n"
    yield "</body>\n</html>\n"


def _append_line(paragraph: Element, line: "ReadLine", ids: Iterator[str]) -> None:
    title = _format_bbox(line.polygon)
    if angle := convert_to_counterclockwise(line.angle):
        title += f"; textangle {angle}"
    line_element = SubElement(paragraph, "span", {"class": "ocr_line"}, id=next(ids), title=title)
    line_element.tail = "\n"
    for word, has_trailing_space in iterate_nonempty_words(line):
        title = _format_bbox(word.polygon)
        if word.confidence is not None:
            title += f"; x_wconf {100 * word.confidence:.0f}"
        word_element = SubElement(
            line_element, "span", {"class": "ocrx_word"}, id=next(ids), title=title
        )
        word_element.text = word.text
        word_element.tail = " " if has_trailing_space else ""


def _format_bbox(polygon: np.ndarray) -> str:
    return "bbox {} {} {} {}".format(*compute_bounds(polygon))
