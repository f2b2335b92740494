"""Write recognition results as ALTO 4."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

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

ALTO_START_TAG = '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">\n'


def generate_alto(pages: Iterable[RecognizedPage]) -> Iterator[str]:
    """Yield the ALTO document of one file's `pages` in chunks, one page in memory at a time.

    The schema requires at least one page, so nothing is yielded if `pages` is empty.
    """
    page_index = 0
    for page_index, (path, page_number, reading) in enumerate(pages, 1):
        if page_index == 1:
            yield _format_header(path)
        ids = generate_element_ids(page_index)
        size = dict(WIDTH=str(reading.width), HEIGHT=str(reading.height))
        page = Element("Page", size, ID=next(ids), PHYSICAL_IMG_NR=str(page_number))
        print_space = SubElement(page, "PrintSpace", size, HPOS="0", VPOS="0")
        for block in filter(lambda block: block.text, reading.blocks):
            block_element = _append_region(print_space, "TextBlock", next(ids), block.polygon)
            if angle := convert_to_counterclockwise(block.angle):
                block_element.set("ROTATION", str(angle))
            for line in filter(lambda line: line.text, block.lines):
                _append_line(block_element, line, ids)
        yield _serialize_element(page)
    if page_index:
        yield "</Layout>\n</alto>\n"


def _format_header(path: str) -> str:
    description = Element("Description")
    SubElement(description, "MeasurementUnit").text = "pixel"
    source = SubElement(description, "sourceImageInformation")
    SubElement(source, "fileName").text = replace_unprintable(path)
    return f"{XML_DECLARATION}{ALTO_START_TAG}{_serialize_element(description)}<Layout>\n"


def _append_line(block_element: Element, line: "ReadLine", ids: Iterator[str]) -> None:
    line_element = _append_region(block_element, "TextLine", next(ids), line.polygon)
    for word, has_trailing_space in iterate_nonempty_words(line):
        word_element = _append_region(line_element, "String", next(ids), word.polygon)
        word_element.set("CONTENT", word.text)
        if word.confidence is not None:
            word_element.set("WC", f"{word.confidence:.3f}")
        if has_trailing_space:
            SubElement(line_element, "SP")


def _append_region(parent: Element, tag: str, element_id: str, polygon: np.ndarray) -> Element:
    """Append and return an element that has the bounding box and the shape of `polygon`."""
    left, top, right, bottom = compute_bounds(polygon)
    box = dict(HPOS=left, VPOS=top, WIDTH=right - left, HEIGHT=bottom - top)
    attributes = dict(ID=element_id) | {name: str(value) for name, value in box.items()}
    element = SubElement(parent, tag, attributes)
    points = " ".join(f"{x},{y}" for x, y in polygon.round().astype(int).tolist())
    SubElement(SubElement(element, "Shape"), "Polygon", POINTS=points)
    return element


def _serialize_element(element: Element) -> str:
    indent(element, " ")
    return tostring(element, "unicode") + "\n"
