"""COCO instance JSON, as exported by CVAT, Label Studio and Roboflow."""

import math
from pathlib import Path
from typing import Any

from holotext_mm.data.formats.labels import IGNORED_TRANSCRIPT, Sample, parse_image_size
from holotext_mm.data.formats.polygons import convert_xywh_to_quad
from holotext_mm.io.text_files import locate_errors, read_json

TRANSCRIPT_KEYS = ("text", "transcription", "utf8_string")  # COCO defines no transcript key.


def read_samples(path: Path) -> list[Sample]:
    """Read one sample per entry of `images`, including images without annotations."""
    content = read_json(path)
    samples: dict[str, Sample] = {}
    with locate_errors(path):
        for number, image in enumerate(content["images"], 1):
            with locate_errors(location := f"{path}: image {number}"):
                if (image_id := str(image["id"])) in samples:
                    raise ValueError(f"duplicate image id {image_id}")
                size = parse_image_size(image.get("width"), image.get("height"))
                samples[image_id] = Sample(path, location, str(image["file_name"]), size)
        categories = content.get("categories") or []
        category_names = {str(category["id"]): category.get("name") for category in categories}
        for number, annotation in enumerate(content["annotations"], 1):
            with locate_errors(location := f"{path}: annotation {number}"):
                if (image_id := str(annotation["image_id"])) not in samples:
                    raise ValueError(f"no image has id {image_id}")
                category_id = str(annotation.get("category_id", ""))
                class_name = category_names.get(category_id) or category_id
                _add_annotation(samples[image_id], location, annotation, class_name)
    return list(samples.values())


def _add_annotation(
    sample: Sample, location: str, annotation: dict[str, Any], class_name: str
) -> None:
    fields = {**(annotation.get("attributes") or {}), **annotation}
    text = next((fields[key] for key in TRANSCRIPT_KEYS if fields.get(key) is not None), None)
    polygons = fields.get("segmentation") or []
    if isinstance(polygons, dict):
        sample.add_note("replaced by their boxes: run-length masks", location)
        polygons = []
    elif polygons and (not isinstance(polygons[0], list) or len(polygons[0]) == 2):
        polygons = [polygons]  # A single polygon without the enclosing list.
    if not any(polygons):
        box = fields["bbox"]
        angle = math.radians(float(fields.get("rotation") or 0))  # CVAT writes degrees.
        polygons = [convert_xywh_to_quad(box, angle)]
    ignore = fields.get("iscrowd") or fields.get("ignore") or text == IGNORED_TRANSCRIPT
    if len(polygons) > 1:
        sample.add_note("split, without transcripts: labels with several polygons", location)
        text = None
    for polygon in polygons:
        sample.add_label(location, polygon, text, ignore, class_name=class_name)
