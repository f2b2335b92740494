"""Reading MMOCR label files, and detections in JSON Lines format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile
from holotext_mm.io.text_files import DEEP_NESTING_MESSAGE
from holotext_mm.scoring.shapes import convert_bbox_to_polygon


@dataclass
class ImageRecord:
    """The labels or the detections of one image.

    Attributes:
        image: The image's path, as the file gives it.
        size: Width and height in pixels; None where the file omits them.
        instances: Dicts with a (P, 2) `polygon`. Detections also have a `score`.
        source: The file and position of the record, for messages.
        page: The 1-based page number in a PDF or multi-page TIFF.
        orientation: The EXIF orientation that was applied before detection, from 1 to 8.
    """

    image: str
    size: tuple[int | None, int | None]
    instances: list[dict[str, Any]]
    source: str
    page: int | None = None
    orientation: int = 1

    def select_polygons(self, score_thr: float = 0.0) -> list[np.ndarray]:
        """Return the polygons of the detections whose score is at least `score_thr`."""
        return [
            instance["polygon"] for instance in self.instances if instance["score"] >= score_thr
        ]


def read_labels(path: str | Path) -> list[ImageRecord]:
    """Read an MMOCR label file. An InputError names the first invalid image."""
    records = []
    for image_number, entry in enumerate(LabelFile.read(path).images, 1):
        source = f"{path}, image {image_number}"
        with _translate_parse_errors(source):
            instances = [_parse_label(instance) for instance in entry["instances"]]
            records.append(_build_record(entry, "img_path", instances, source))
    return records


def read_detections(path: str | Path) -> list[ImageRecord]:
    """Read the output of `holotext detect`. An InputError names the first invalid line."""
    records = []
    # Binary mode, so that a decoding error is reported with its line number.
    with _translate_parse_errors(path), open(path, "rb") as file:
        for line_number, line in enumerate(file, 1):
            source = f"{path}, line {line_number}"
            with _translate_parse_errors(source):
                if text := line.decode("utf-8-sig").strip():
                    records.append(_parse_detections(json.loads(text), source))
    return records


def _parse_detections(entry: dict[str, Any], source: str) -> ImageRecord:
    instances: list[dict[str, Any]] = [
        {"polygon": _parse_polygon(instance["polygon"]), "score": float(instance.get("score", 1))}
        for instance in entry["instances"]
    ]
    _check_finite("a score", np.array([instance["score"] for instance in instances]))
    record = _build_record(entry, "image", instances, source)
    page, orientation = entry.get("page"), entry.get("orientation", 1)
    if page is not None and not (isinstance(page, int) and page > 0):
        raise ValueError(f"'page' must be an integer >= 1, got {page!r}")
    if orientation not in range(1, 9):
        raise ValueError(f"'orientation' must be an integer in [1, 8], got {orientation!r}")
    if orientation > 1 and not all(record.size):
        raise ValueError(
            f"'orientation' {orientation} requires 'width' and 'height', got {record.size}"
        )
    record.page, record.orientation = page, orientation
    return record


def _parse_label(instance: dict[str, Any]) -> dict[str, Any]:
    if instance.get("ignore") not in (None, False, True):  # The string "false" would be truthy.
        raise ValueError(f"'ignore' must be true or false, got {instance['ignore']!r}")
    if instance.get("bbox") is not None:
        instance.setdefault("polygon", convert_bbox_to_polygon(instance["bbox"]))
    instance["polygon"] = _parse_polygon(instance["polygon"])
    return instance


def _parse_polygon(polygon: Any) -> np.ndarray:
    points = np.array(polygon, float)
    if points.ndim == 0 or points.size % 2 or (points.ndim > 1 and points.shape[-1] != 2):
        raise ValueError(f"'polygon' must be pairs of x and y, got {polygon!s:.80}")
    return points.reshape(-1, 2)


def _check_finite(name: str, values: np.ndarray) -> None:
    is_finite = np.isfinite(values)
    if not is_finite.all():
        raise ValueError(f"{name} must be a finite number, got {values[~is_finite][0]}")


def _build_record(
    entry: dict[str, Any], path_key: str, instances: list[dict[str, Any]], source: str
) -> ImageRecord:
    image_path = entry[path_key]
    if not isinstance(image_path, str) or not image_path:
        raise ValueError(f"{path_key!r} must be a file name, got {image_path!r}")
    if instances:
        points = np.concatenate([instance["polygon"] for instance in instances])
        _check_finite("a coordinate", points)
    for key in ("width", "height"):
        side = entry.get(key)
        if side is not None and not (isinstance(side, int | float) and 0 <= side < np.inf):
            raise ValueError(f"{key!r} must be a finite number of pixels >= 0, got {side!r}")
    return ImageRecord(image_path, (entry.get("width"), entry.get("height")), instances, source)


@contextmanager
def _translate_parse_errors(source: str | Path) -> Iterator[None]:
    """Convert the exceptions that an invalid file causes into an InputError that names `source`."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{source}: not UTF-8 text; save the file as UTF-8") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{source}: invalid JSON at column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{source}: {DEEP_NESTING_MESSAGE}") from None
    except KeyError as error:
        raise InputError(f"{source}: {error} is missing") from error
    except (TypeError, AttributeError) as error:
        raise InputError(
            f"{source}: unexpected structure ({error}); see docs/scoring.md"
        ) from error
    except ValueError as error:
        raise InputError(f"{source}: {error}") from error
