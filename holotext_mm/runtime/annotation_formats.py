"""Conversion of detections to the ICDAR, MMOCR and LabelMe annotation formats."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.io.annotations import build_image_entry, build_instance_entry
from holotext_mm.method.geometry.polygons import compute_enclosing_quad
from holotext_mm.runtime.results import Result


def format_icdar_text(polygons: list[np.ndarray]) -> str:
    """Format each (N, 2) polygon's enclosing quad as a line "x1,y1,x2,y2,x3,y3,x4,y4"."""
    quads = (compute_enclosing_quad(polygon).round().astype(int).ravel() for polygon in polygons)
    return "".join(",".join(map(str, quad)) + "\n" for quad in quads)


def build_mmocr_record(
    image_path: str, result: Result, polygons: list[np.ndarray]
) -> dict[str, Any]:
    """Build one entry of MMOCR's `data_list`. `result` provides the image size."""
    instances = [build_instance_entry(polygon) for polygon in polygons]
    return build_image_entry(image_path, (result.width, result.height), instances)


def build_labelme_record(
    image_path: str, result: Result, polygons: list[np.ndarray]
) -> dict[str, Any]:
    """Build the content of a LabelMe file. `result` provides the image size."""
    shapes = [
        dict(label="text", points=polygon.tolist(), group_id=None, shape_type="polygon", flags={})
        for polygon in polygons
    ]
    return dict(
        version="5.0.0",
        flags={},
        shapes=shapes,
        imagePath=image_path,
        imageData=None,
        imageHeight=result.height,
        imageWidth=result.width,
    )


def read_labelme_image_path(label_path: Path) -> Path | None:
    """Return the image that a LabelMe file references, or None if it is not a LabelMe file."""
    try:
        image_path = json.loads(label_path.read_bytes())["imagePath"]
        return label_path.parent / image_path.replace("\\", "/")
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
