"""MSRA-TD500's NAME.gt. Each line is: index difficult left top width height angle_in_radians."""

from pathlib import Path

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.parsing import read_lines
from holotext_mm.data.formats.polygons import convert_xywh_to_quad
from holotext_mm.io.text_files import locate_errors


def read_samples(path: Path) -> list[Sample]:
    """Read the text lines of one image. Difficult lines are marked as ignored."""
    sample = Sample(path, str(path), path.stem)
    for location, line in read_lines(path):
        with locate_errors(location):
            if len(fields := line.split()) != 7:
                raise ValueError(f"expected index difficult x y w h angle, got {line[:80]!r}")
            _, difficult, *xywh, angle = fields
            quad = convert_xywh_to_quad(xywh, float(angle)).round(1)
            sample.add_label(location, quad, ignore=difficult)
    return [sample]
