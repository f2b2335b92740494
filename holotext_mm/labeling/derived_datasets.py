"""Write a dataset that has new labels and refers to the images of an existing dataset."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from holotext_mm.data.dataset_writer import create_directory_atomically
from holotext_mm.data.splits import get_label_unit, read_record_image, read_split
from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile
from holotext_mm.paths import get_data_root

Instance = dict[str, Any]  # An entry of `instances` in an MMOCR label file.
RelabelFunction = Callable[[np.ndarray, list[Instance]], dict[str, Any]]
SPLITS = ("train", "val")


def flatten_polygon(polygon: ArrayLike) -> list[float]:
    """Return [x1, y1, x2, y2, ...], rounded to 0.1 pixels, as label files store a polygon."""
    return np.ravel(polygon).astype(float).round(1).tolist()


def write_derived_dataset(
    dataset: str, suffix: str, relabel_image: RelabelFunction, unit: str | None = None
) -> Path:
    """Write `{dataset}_{suffix}` next to `dataset`, and return its directory.

    Args:
        dataset: The name or the directory of the source dataset.
        suffix: Appended to the directory name.
        relabel_image: Receives an (H, W, 3) RGB image and its instances, and returns the fields to
            replace in the image's record.
        unit: "word" or "line", the level of the new labels. The default is the source's.
    """
    source_directory = get_data_root() / dataset
    output_directory = source_directory.with_name(f"{source_directory.name}_{suffix}")
    for split in SPLITS:
        read_split(dataset, split)  # Raises InputError for a missing or invalid label file.
    # A validation file is relabeled too if there is one, so both datasets have the same splits.
    label_paths = [source_directory / f"textdet_{split}.json" for split in SPLITS]
    with create_directory_atomically(output_directory) as temporary_directory:
        for label_path in filter(Path.is_file, label_paths):
            label_file = LabelFile.read(label_path)
            label_file.unit = unit or get_label_unit(label_file, source_directory)
            for record in tqdm(label_file.images, dataset, disable=None):
                image_path = record["img_path"]
                image = read_record_image(dict(img_path=str(source_directory / image_path)))
                try:
                    record |= relabel_image(image, record["instances"])
                except (KeyError, TypeError, ValueError) as error:
                    raise InputError(f"{image_path}: {error!r}") from error
                record["img_path"] = Path("..", source_directory.name, image_path).as_posix()
            label_file.write(temporary_directory / label_path.name)
    return output_directory
