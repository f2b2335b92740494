"""Inputs for `holotext convert`, and readers of its output. Paths are relative."""

import json
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

QUAD = [[8, 16], [40, 16], [40, 24], [8, 24]]
FLAT_QUAD = np.ravel(QUAD).tolist()
QUAD_CSV = ",".join(map(str, FLAT_QUAD))


def write_file(path, contents):
    """Write a string as it is, and any other value as JSON."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = contents if isinstance(contents, str) else json.dumps(contents)
    Path(path).write_text(text, encoding="utf-8")


def write_quad_image(path, orientation=1):
    """Write an image that is 96 by 48 pixels before EXIF transpose, and white inside QUAD."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image, exif = Image.new("RGB", (96, 48)), Image.Exif()
    image.paste("white", (*QUAD[0], *QUAD[2]))
    exif[ExifTags.Base.Orientation] = orientation
    image.save(path, exif=exif)


def write_icdar_dataset(image_count, directory="in"):
    """Write N.jpg and gt_N.txt for each N below `image_count`."""
    for index in range(image_count):
        write_quad_image(f"{directory}/{index}.jpg")
        write_file(f"{directory}/gt_{index}.txt", f"{QUAD_CSV},word")


def read_label_file(split, directory="out"):
    """Return the parsed textdet_SPLIT.json."""
    return json.loads(Path(directory, f"textdet_{split}.json").read_bytes())


def read_records(split, directory="out"):
    """Return the records of a split by image file name."""
    records = read_label_file(split, directory)["data_list"]
    return {Path(record["img_path"]).name: record for record in records}


def read_image_names(split, directory="out"):
    """Return the set of image file names in a split."""
    return set(read_records(split, directory))


def read_instances():
    """Return the instances of both splits by image stem."""
    records = read_records("train") | read_records("val")
    return {Path(name).stem: record["instances"] for name, record in records.items()}


def assert_label_matches_white_region():
    """Assert that the only output label is the white rectangle, clockwise, without EXIF."""
    (record,) = read_label_file("train")["data_list"]
    path = str(Path("out", record["img_path"]))
    pixels = cv2.imread(path, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    x, y, width, height = cv2.boundingRect((pixels > 127).astype(np.uint8))
    (instance,) = record["instances"]
    assert instance["bbox"] == [x, y, x + width, y + height]
    assert cv2.contourArea(np.float32(instance["polygon"]).reshape(-1, 2), oriented=True) > 0
    assert pixels.shape == (record["height"], record["width"])
    with Image.open(path) as image:
        assert image.getexif().get(ExifTags.Base.Orientation, 1) == 1
