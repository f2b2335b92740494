"""LabelMe JSON, one file per image. The label of a shape is its transcript or its class."""

from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.data.formats.labels import Sample, parse_image_size
from holotext_mm.data.formats.polygons import compute_bounding_quad, parse_points
from holotext_mm.io.text_files import locate_errors, read_json

POLYGON_TYPES = ("polygon", "oriented_rectangle", "rotation", "quadrilateral")
BOX_TYPES = ("rectangle", "mask")  # The points of a mask are the corners of its bounding box.
SKIPPED_TYPES = ("point", "points", "line")
SHAPE_TYPES = (*POLYGON_TYPES, *BOX_TYPES, "circle", "linestrip", *SKIPPED_TYPES)


def read_samples(path: Path) -> list[Sample]:
    """Read the shapes of one image."""
    content = read_json(path)
    with locate_errors(path):
        size = parse_image_size(content.get("imageWidth"), content.get("imageHeight"))
        sample = Sample(path, str(path), str(content.get("imagePath") or path.stem), size)
        for number, shape in enumerate(content["shapes"], 1):
            with locate_errors(location := f"{path}: shape {number}"):
                _add_shape(sample, location, shape)
    return [sample]


def _add_shape(sample: Sample, location: str, shape: dict[str, Any]) -> None:
    shape_type = (shape.get("shape_type") or "polygon").strip().lower()
    if shape_type in POLYGON_TYPES:
        _add_text_label(sample, location, shape, shape["points"])
    elif shape_type in BOX_TYPES:
        _add_text_label(sample, location, shape, compute_bounding_quad(shape["points"]))
    elif shape_type == "circle":
        center, perimeter_point = parse_points(shape["points"])
        radius = np.linalg.norm(perimeter_point - center)
        quad = compute_bounding_quad([center - radius, center + radius])
        sample.add_ignored_region(location, quad)
    elif shape_type == "linestrip":  # Either an unclosed polygon or a stroke along the text.
        sample.add_ignored_region(location, compute_bounding_quad(shape["points"]))
    elif shape_type in SKIPPED_TYPES:
        sample.add_note(f"skipped: shapes of type '{shape_type}'", location)
    else:
        raise ValueError(f"shape_type must be one of {', '.join(SHAPE_TYPES)}, got {shape_type!r}")


def _add_text_label(sample: Sample, location: str, shape: dict[str, Any], points: Any) -> None:
    name, description = shape.get("label"), shape.get("description")
    flags = shape.get("flags") or {}
    ignore = flags.get("ignore") or flags.get("difficult") or shape.get("difficult")
    if str(name).strip().lower() == "text":  # The class that `holotext detect` writes.
        sample.add_label(location, points, description, ignore, class_name="text")
    else:
        sample.add_label(location, points, name, ignore, class_name=name, description=description)
