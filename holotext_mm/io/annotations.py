"""Reading and writing of MMOCR's JSON annotation format for text detection."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import StrPath, write_text
from holotext_mm.io.text_files import read_json


@dataclass
class LabelFile:
    """The content of an MMOCR label file.

    Attributes:
        images: MMOCR's `data_list`, with one entry per image. Coordinates may be NumPy arrays.
        unit: What one label covers, "word" or "line", or None if the file does not specify it.
    """

    images: list[dict[str, Any]]
    unit: str | None = None

    @classmethod
    def read(cls, path: StrPath) -> "LabelFile":
        """Read a label file. Entries are not validated, since each caller needs different keys."""
        content = read_json(Path(path))
        if not isinstance(content, dict) or not isinstance(content.get("data_list"), list):
            raise InputError(f"{path} is not an MMOCR label file: it has no 'data_list'")
        metainfo = content.get("metainfo")
        unit = metainfo.get("unit") if isinstance(metainfo, dict) else None
        return cls(content["data_list"], unit)

    def to_dict(self) -> dict[str, Any]:
        """Return the file's top-level object, with the keys `metainfo` and `data_list`."""
        category = [dict(id=0, name="text")]
        metainfo = dict(dataset_type="TextDetDataset", task_name="textdet", category=category)
        return dict(metainfo=metainfo | dict(unit=self.unit), data_list=self.images)

    def write(self, path: StrPath, replace: bool = True) -> None:
        """Write the file atomically. If `replace` is False, an existing file is an error."""
        write_text(path, json.dumps(self.to_dict(), default=np.ndarray.tolist), replace)


def build_image_entry(
    path: str, size: tuple[int, int], instances: list[dict[str, Any]]
) -> dict[str, Any]:
    """Build an entry of `data_list` for an image whose `size` is (width, height) in pixels."""
    width, height = size
    return dict(img_path=path, height=height, width=width, instances=instances)


def build_instance_entry(points: np.ndarray, ignore: bool = False) -> dict[str, Any]:
    """Build an entry of `instances` from an (N, 2) polygon.

    The polygon stays an array: as Python lists, SynthText's polygons need 10 GB more memory.
    """
    bbox = [*points.min(axis=0).tolist(), *points.max(axis=0).tolist()]
    return dict(polygon=points.ravel(), bbox=bbox, bbox_label=0, ignore=ignore)
