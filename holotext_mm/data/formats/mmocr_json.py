"""MMOCR's text detection JSON, as an input format for conversion."""

from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.data.formats import cocotext
from holotext_mm.data.formats.labels import Sample, parse_image_size
from holotext_mm.data.formats.polygons import compute_bounding_quad, parse_points
from holotext_mm.io.annotations import LabelFile
from holotext_mm.io.text_files import locate_errors

COPIED_RECORD_KEYS = ("lines", "exact")


def read_samples(path: Path) -> list[Sample]:
    """Read one sample per entry of `data_list`."""
    samples = []
    with locate_errors(path):
        for image_number, record in enumerate(LabelFile.read(path).images, 1):
            with locate_errors(location := f"{path}: image {image_number}"):
                size = parse_image_size(record.get("width"), record.get("height"))
                sample = Sample(path, location, str(record["img_path"]), size)
                sample.extra = {key: record[key] for key in COPIED_RECORD_KEYS if key in record}
                for number, instance in enumerate(record["instances"], 1):
                    with locate_errors(location := f"{sample.location}, instance {number}"):
                        _add_instance(sample, location, instance)
            samples.append(sample)
    return samples


def _add_instance(sample: Sample, location: str, instance: dict[str, Any]) -> None:
    char_quads = [parse_points(quad) for quad in instance.get("char_polygons") or []]
    extra = {key: instance[key] for key in cocotext.ATTRIBUTE_KEYS if key in instance}
    if extra and "bbox" in instance:  # In COCO-Text, `bbox` is independent of the polygon.
        extra["bbox"] = parse_points(instance["bbox"]).ravel().tolist()
    sample.add_label(
        location,
        instance.get("polygon") or compute_bounding_quad(instance["bbox"]),
        instance.get("text"),
        instance.get("ignore"),
        char_polygons=np.array(char_quads) if char_quads else None,
        extra=extra,
    )
