"""Writing of a dataset directory: textdet_SPLIT.json, and its images in textdet_imgs/SPLIT/."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from holotext_mm.data.formats.labels import Annotation
from holotext_mm.data.temporary_directories import (
    DIRECTORY_PREFIX,
    create_temporary_directory,
    remove_stale_directories,
)
from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile, build_image_entry, build_instance_entry
from holotext_mm.io.output_names import UniqueNames
from holotext_mm.io.text_files import locate_errors

# A directory counts as empty if it holds only our temporary directories, and entries that an
# operating system creates on a new disk or when a file manager opens the directory.
IGNORED_ENTRY_PREFIXES = (
    DIRECTORY_PREFIX,
    "lost+found",
    ".DS_Store",
    "System Volume Information",
    "$RECYCLE.BIN",
)
COORDINATE_DECIMALS = 3


def check_directory_unused(directory: Path) -> None:
    """Raise InputError unless `directory` does not exist or is an empty directory."""
    with locate_errors(directory):
        if directory.exists() and not _is_empty_directory(directory):
            raise InputError(f"{directory} already exists; remove it or choose another directory")


def _is_empty_directory(path: Path) -> bool:
    return path.is_dir() and all(
        entry.name.startswith(IGNORED_ENTRY_PREFIXES) for entry in path.iterdir()
    )


@contextmanager
def create_directory_atomically(directory: Path) -> Iterator[Path]:
    """Yield a temporary directory that becomes `directory` on success and is deleted on failure.

    Raises:
        InputError: If `directory` is not empty or cannot be written.
    """
    check_directory_unused(directory)
    destination = directory.resolve()
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        remove_stale_directories(destination.parent)
        remove_stale_directories(destination)
        # An existing directory is filled instead of replaced, because it may be a mount point or
        # the working directory of a shell.
        parent = destination if destination.exists() else destination.parent
        with create_temporary_directory(parent) as temporary_directory:
            yield temporary_directory
            check_directory_unused(directory)  # A concurrent process may have finished first.
            if destination.exists():
                _move_contents(temporary_directory, destination)
            else:
                temporary_directory.rename(destination)
    except OSError as error:
        raise InputError(f"cannot write {directory}: {error.strerror or error}") from error


def _move_contents(source: Path, destination: Path) -> None:
    """Move every entry of `source` into `destination`, and roll back on failure."""
    # Label files move last, so that no process reads one without its images.
    entries = sorted(source.iterdir(), key=lambda path: path.suffix == ".json")
    with ExitStack() as rollback:
        for path in entries:
            moved_path = path.rename(destination / path.name)
            rollback.callback(moved_path.rename, path)
        rollback.pop_all()


def assign_unique_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Map each path to a file name with a unique stem, because scoring matches images by stem."""
    names = UniqueNames()
    return {path: names.allocate_name(path.stem) + path.suffix.lower() for path in sorted(paths)}


def create_image_directory(dataset_directory: Path, split: str) -> Path:
    """Return the directory for the images of `split`, creating it if necessary."""
    image_directory = dataset_directory / "textdet_imgs" / split
    image_directory.mkdir(parents=True, exist_ok=True)
    return image_directory


def build_image_record(
    image_path: Path, size: tuple[int, int], labels: Sequence[Annotation]
) -> dict[str, Any]:
    """Build one entry of MMOCR's `data_list`.

    Args:
        image_path: Path that ends in textdet_imgs/SPLIT/NAME.
        size: Width and height of the image, in pixels.
        labels: The image's labels.
    """
    instances = []
    for label in labels:
        instance = build_instance_entry(label.points.round(COORDINATE_DECIMALS), label.ignore)
        if label.text is not None:
            instance["text"] = label.text
        if label.char_polygons is not None:
            flat_polygons = label.char_polygons.reshape(len(label.char_polygons), -1)
            instance["char_polygons"] = flat_polygons.round(COORDINATE_DECIMALS)
        instances.append(instance | label.extra)
    relative_path = "/".join(image_path.parts[-3:])
    return build_image_entry(relative_path, size, instances)


def move_image_to_split(
    dataset_directory: Path, record: dict[str, Any], split: str, copy: bool
) -> dict[str, Any]:
    """Move or `copy` the image of `record` into `split`, and return the updated record."""
    source = dataset_directory / record["img_path"]
    destination = create_image_directory(dataset_directory, split) / source.name
    if destination != source:
        transfer_file = shutil.copyfile if copy else shutil.move
        transfer_file(source, destination)
    return record | dict(img_path=destination.relative_to(dataset_directory).as_posix())


def write_splits(
    dataset_directory: Path, splits: Mapping[str, list[dict[str, Any]]], unit: str
) -> None:
    """Write the records of each split to textdet_SPLIT.json. `unit` is "word" or "line"."""
    for split, records in splits.items():
        LabelFile(records, unit).write(dataset_directory / f"textdet_{split}.json")


def summarize_split(split: str, records: Sequence[dict[str, Any]]) -> str:
    """Return one line with the image and label counts of a split."""
    instances = [instance for record in records for instance in record["instances"]]
    supervised = [instance for instance in instances if not instance["ignore"]]
    empty_image_count = sum(not record["instances"] for record in records)
    return (
        f"{split}: {len(records)} images ({empty_image_count} without text), "
        f"{len(supervised)} labels "
        f"({sum('text' in instance for instance in supervised)} with transcripts, "
        f"{sum('char_polygons' in instance for instance in supervised)} with characters), "
        f"{len(instances) - len(supervised)} more ignored"
    )
