"""ICDAR 2003 XML: one box per word, with the x offsets of the boundaries between characters."""

from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from holotext_mm.data.formats.labels import INCOMPLETE_CHARACTERS_NOTE, Sample
from holotext_mm.data.formats.parsing import read_xml
from holotext_mm.data.formats.polygons import convert_xywh_to_quad
from holotext_mm.io.text_files import locate_errors


def read_samples(path: Path) -> list[Sample]:
    """Read one sample per `image` element."""
    samples = []
    for image in read_xml(path).iter("image"):
        image_name = image.findtext("imageName", "").strip()
        sample = Sample(path, f"{path}: {image_name}", image_name)
        for number, word in enumerate(image.iter("taggedRectangle"), 1):
            with locate_errors(location := f"{sample.location}, word {number}"):
                _add_word(sample, location, word)
        samples.append(sample)
    return samples


def _add_word(sample: Sample, location: str, word: Element) -> None:
    x, y, width, height = (float(word.attrib[key]) for key in ("x", "y", "width", "height"))
    text = word.findtext("tag", "").strip()
    offsets = sorted(float(offset.text or "") for offset in word.iter("xOff"))
    char_quads = [
        convert_xywh_to_quad([x + start, y, end - start, height])
        for start, end in pairwise([0, *offsets, width])
    ]
    char_polygons = np.array(char_quads) if len(char_quads) == len(text) else None
    if char_polygons is None:
        sample.add_note(INCOMPLETE_CHARACTERS_NOTE, location)
    quad = convert_xywh_to_quad([x, y, width, height])
    sample.add_label(location, quad, text, char_polygons=char_polygons)
