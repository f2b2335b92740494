"""ALTO XML, versions 2 to 4, as exported by eScriptorium, Transkribus and Tesseract."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from holotext_mm.data.formats.labels import Sample, parse_image_size
from holotext_mm.data.formats.parsing import read_xml
from holotext_mm.data.formats.polygons import convert_xywh_to_quad, parse_point_string
from holotext_mm.io.text_files import locate_errors

XYWH_ATTRIBUTES = ("HPOS", "VPOS", "WIDTH", "HEIGHT")


def read_samples(path: Path, unit: str = "line") -> list[Sample]:
    """Read a single-page ALTO file, with one label per `unit`: "line" or "word"."""
    root = read_xml(path)
    with locate_errors(path):
        measurement_unit = (root.findtext(".//{*}MeasurementUnit") or "pixel").strip()
        if measurement_unit.lower() != "pixel":
            raise ValueError(
                f"MeasurementUnit must be 'pixel', got {measurement_unit!r}; export in pixels"
            )
        if len(pages := root.findall(".//{*}Page")) != 1:
            raise ValueError(f"expected ALTO with one Page, got {len(pages)}")
        image_name = (root.findtext(".//{*}sourceImageInformation/{*}fileName") or "").strip()
        size = parse_image_size(pages[0].get("WIDTH"), pages[0].get("HEIGHT"))
    sample = Sample(path, str(path), image_name or path.stem, size)
    for number, line in enumerate(root.iterfind(".//{*}TextLine"), 1):
        with locate_errors(location := f"{path}: line {number}"):
            if unit == "line":
                sample.add_label(location, _parse_polygon(line), _parse_line_text(line))
                continue
            words = line.findall("{*}String")
            if not words or any(len(word.get("CONTENT", "").split()) > 1 for word in words):
                raise ValueError("the line has no per-word boxes; pass --unit line")
            for word in words:
                sample.add_label(location, _parse_polygon(word), word.get("CONTENT"))
    for number, block in enumerate(root.iterfind(".//{*}TextBlock"), 1):
        with locate_errors(location := f"{path}: block {number}"):
            if block.find("{*}TextLine") is None:
                sample.add_ignored_region(location, _parse_polygon(block))
    return [sample]


def _parse_polygon(element: Element) -> np.ndarray:
    """Return (N, 2) points, with N = 0 if `element` has no coordinates."""
    if (polygon := element.find("{*}Shape/{*}Polygon")) is not None:
        return parse_point_string(polygon.get("POINTS", ""))
    xywh = [element.get(name) for name in XYWH_ATTRIBUTES]
    return convert_xywh_to_quad(xywh) if all(xywh) else np.empty((0, 2))


def _parse_line_text(line: Element) -> str:
    """Join the words of `line`, and append its trailing hyphen if it has one."""
    words = (word.get("CONTENT", "") for word in line.iterfind("{*}String"))
    hyphens = (hyphen.get("CONTENT", "") for hyphen in line.iterfind("{*}HYP"))
    return " ".join(words) + "".join(hyphens)
