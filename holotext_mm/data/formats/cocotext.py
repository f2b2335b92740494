"""COCO-Text JSON, versions 1 and 2. Despite its name, the format differs from COCO's."""

from pathlib import Path
from typing import Any

import shapely

from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.formats.polygons import convert_xywh_to_quad, parse_points
from holotext_mm.io.text_files import locate_errors, read_json

ATTRIBUTE_KEYS = ("legibility", "class", "language")


def read_samples(path: Path, subset: str) -> list[Sample]:
    """Read the images of `subset`, "train" or "val", including those without text."""
    content = read_json(path)
    with locate_errors(path):
        samples = {
            str(image["id"]): Sample(path, f"{path}: image {key}", image["file_name"])
            for key, image in content["imgs"].items()
            if image["set"] == subset
        }
        for key, word in content["anns"].items():
            with locate_errors(location := f"{path}: annotation {key}"):
                if sample := samples.get(str(word["image_id"])):
                    _add_word(sample, location, word)
    return list(samples.values())


def _add_word(sample: Sample, location: str, word: dict[str, Any]) -> None:
    points = parse_points(word.get("mask") or word.get("polygon") or [])
    extra = {key: word[key] for key in ATTRIBUTE_KEYS}
    if word.get("bbox"):  # The official script scores against `bbox`, not the polygon's bounds.
        quad = convert_xywh_to_quad(word["bbox"])
        extra["bbox"] = quad[::2].round(3).ravel().tolist()
        if not len(points) or not shapely.MultiPoint(points).convex_hull.area:
            points = quad
    ignore = word["legibility"] == "illegible"
    sample.add_label(location, points, word.get("utf8_string"), ignore, extra=extra)
