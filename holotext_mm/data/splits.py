"""Reading of the train, val and test splits of a dataset directory."""

import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from holotext_mm.errors import InputError, format_suggestion
from holotext_mm.io.annotations import LabelFile
from holotext_mm.io.images import read_untransposed_image
from holotext_mm.paths import get_data_root

PUBLIC_DATASETS = (
    "icdar2015",
    "icdar2013",
    "icdar2003",
    "msra_td500",
    "totaltext",
    "cocotext",
    "synthtext",
    "mtwi",
    "hindi_signs",
    "borndigital",
    "sroie",
    "tapuscorpus",
    "poilus",
    "mlt17",
    "mlt17_korean",
    "vintext",
    "bkai",
    "ctw1500",
    "gnhk",
    "chartinfo",
)
HOLDOUT_MODULUS = 10  # One training image in this many is held out for validation.


def is_held_out(img_path: str) -> bool:
    """Return whether a training image is held out. The result depends only on the file's stem."""
    return zlib.crc32(Path(img_path).stem.encode()) % HOLDOUT_MODULUS == 0


def get_image_key(img_path: str) -> str:
    """Return the path relative to the data root, which identifies an image across datasets."""
    return Path(os.path.relpath(img_path, get_data_root())).as_posix()


def read_record_image(record: dict[str, Any]) -> np.ndarray:
    """Return the (H, W, 3) RGB image of a record before EXIF transpose, which its labels match."""
    return read_untransposed_image(record["img_path"])


def get_label_unit(label_file: LabelFile, dataset_directory: Path) -> str:
    """Return whether each instance of `label_file` is a "word" or a "line"."""
    return label_file.unit or ("line" if dataset_directory.name == "msra_td500" else "word")


def _suggest_dataset_fix(dataset: str) -> str:
    """Return the advice for a dataset whose label file is missing."""
    if dataset in PUBLIC_DATASETS:
        return (
            f"Run `holotext prepare {dataset}`, or set HOLOTEXT_DATA to the directory that "
            "contains your datasets."
        )
    if suggestion := format_suggestion(dataset, PUBLIC_DATASETS, cutoff=0.8):
        return suggestion.lstrip()
    return "Create a dataset directory with `holotext convert`; `train` takes it as --data."


def read_split(dataset: str, split: str) -> list[dict[str, Any]]:
    """Read the image records of one split.

    Without a textdet_val.json, "val" consists of the held-out training images and "train" of the
    others. With one, "test" falls back to "val" if there is no textdet_test.json.

    Args:
        dataset: Name of a directory in the data root, or any other directory path.
        split: "train", "val" or "test".

    Returns:
        MMOCR `data_list` entries. Their `img_path` includes the dataset directory, and their
        `unit` is "word" or "line".

    Raises:
        InputError: If the label file is missing or invalid.
    """
    directory = get_data_root() / dataset
    has_val_file = (directory / "textdet_val.json").is_file()
    if split == "test" and has_val_file and not (directory / "textdet_test.json").is_file():
        split = "val"
    source_split = "train" if split == "val" and not has_val_file else split
    label_path = directory / f"textdet_{source_split}.json"
    if not label_path.is_file():
        raise InputError(f"{label_path} is missing. {_suggest_dataset_fix(dataset)}")
    label_file = LabelFile.read(label_path)
    records = label_file.images
    if source_split == "train" and not has_val_file:
        is_validation = split == "val"
        records = [record for record in records if is_held_out(record["img_path"]) == is_validation]
    unit = get_label_unit(label_file, directory)
    return [
        record | dict(img_path=str(directory / record["img_path"]), unit=unit) for record in records
    ]
