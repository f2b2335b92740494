"""PAGE XML, as exported by eScriptorium, Transkribus and OCR-D."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from holotext_mm.data.formats.labels import Sample, parse_image_size
from holotext_mm.data.formats.parsing import read_xml
from holotext_mm.data.formats.polygons import parse_point_string, parse_points
from holotext_mm.io.text_files import locate_errors


def read_samples(path: Path, unit: str = "line") -> list[Sample]:
    """Read a PAGE file, with one label per `unit`: "line" or "word"."""
    with locate_errors(path):
        if (page := read_xml(path).find("{*}Page")) is None:
            raise ValueError("expected PAGE XML, but the file has no Page element")
        size = parse_image_size(page.get("imageWidth"), page.get("imageHeight"))
    sample = Sample(path, str(path), page.get("imageFilename", "").strip() or path.stem, size)
    for number, line in enumerate(page.iterfind(".//{*}TextLine"), 1):
        with locate_errors(location := f"{path}: line {number}"):
            elements = [line] if unit == "line" else line.findall("{*}Word")
            if not elements:
                raise ValueError("the line has no per-word boxes; pass --unit line")
            for element in elements:
                text = element.findtext("{*}TextEquiv/{*}Unicode")
                sample.add_label(location, _parse_polygon(element), text)
    for number, region in enumerate(page.iterfind(".//{*}TextRegion"), 1):
        with locate_errors(location := f"{path}: region {number}"):
            if region.find(".//{*}TextLine") is None:
                sample.add_ignored_region(location, _parse_polygon(region))
    return [sample]


def _parse_polygon(element: Element) -> np.ndarray:
    """Return (N, 2) points, with N = 0 if `element` has no coordinates."""
    if (coords := element.find("{*}Coords[@points]")) is not None:
        return parse_point_string(coords.attrib["points"])
    points = element.iterfind("{*}Coords/{*}Point")  # Schemas before 2013 have one per point.
    return parse_points([(point.get("x"), point.get("y")) for point in points])
