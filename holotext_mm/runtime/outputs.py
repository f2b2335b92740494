"""The image and label files that `holotext detect` writes in addition to its JSON lines."""

import itertools
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile
from holotext_mm.io.atomic_write import check_writable, create_output_directory, write_text
from holotext_mm.io.image_writing import has_valid_checksum, write_image_with_checksum
from holotext_mm.io.images import Page, read_untransposed_image
from holotext_mm.io.output_names import UniqueNames, build_copy_stem, generate_numbered_names
from holotext_mm.runtime.annotation_formats import (
    build_labelme_record,
    build_mmocr_record,
    format_icdar_text,
    read_labelme_image_path,
)
from holotext_mm.runtime.results import Result

# File names of the drawings, stroke masks and crops.
OUTPUT_IMAGE_PATTERN = re.compile(r"\.(boxes|strokes|(word|line|char)\d{4,})\.png$")
# File names of the page copies that label files reference.
PAGE_COPY_PATTERN = re.compile(r"(?P<source_stem>.*)\.(page\d+|upright)(-\d+)?\.png")


@dataclass(frozen=True)
class OutputPaths:
    """The values of the output options of `holotext detect`. None disables an output.

    `mmocr` is the path of a file, and every other field is a directory.
    """

    draw: Path | None = None
    crops: Path | None = None
    strokes: Path | None = None
    icdar: Path | None = None
    labelme: Path | None = None
    mmocr: Path | None = None

    @property
    def mmocr_directory(self) -> Path | None:
        return self.mmocr.parent if self.mmocr else None

    def exclude_outputs(self, files: list[Path]) -> list[Path]:
        """Return `files` without the images that an earlier run wrote to the output directories."""
        image_directories = {
            path.resolve() for path in (self.draw, self.crops, self.strokes) if path
        }
        label_directories = {
            path.resolve() for path in (self.labelme, self.mmocr_directory) if path
        }
        stems = {file.stem for file in files}

        def is_output_path(file: Path) -> bool:
            if match := PAGE_COPY_PATTERN.fullmatch(file.name):
                return match["source_stem"] in stems and file.parent.resolve() in label_directories
            has_output_name = OUTPUT_IMAGE_PATTERN.search(file.name) is not None
            return has_output_name and file.parent.resolve() in image_directories

        return [file for file in files if not (is_output_path(file) and has_valid_checksum(file))]


@dataclass(frozen=True)
class _DetectedPage:
    """One page, its detections and the names of its output files."""

    source_path: str
    page: Page
    result: Result
    polygons: list[np.ndarray]
    stem: str  # The source's stem, followed by ".pageN" in a document.
    unique_stem: str  # `stem`, followed by "-N" if an earlier input of this run has the same one.
    # The page's PNG copy in each label directory. MMOCR and LabelMe labels can share one.
    copy_paths: dict[Path, Path] = field(default_factory=dict)


class OutputWriter:
    """Writes the output files of one run.

    Existing label files are never overwritten, because they may contain manual corrections.

    Args:
        paths: The outputs to write.
        level: "word", "line", "char" or "block": the instances that the outputs contain.
        input_paths: The run's input files, which are never overwritten or deleted.

    Raises:
        InputError: One of `paths` is not writable.
    """

    def __init__(self, paths: OutputPaths, level: str, input_paths: Iterable[str]) -> None:
        self.paths = paths
        self.level = level
        if paths.mmocr:
            check_writable(paths.mmocr, replace=False)
        for directory in (paths.draw, paths.crops, paths.strokes, paths.icdar, paths.labelme):
            if directory:
                create_output_directory(directory)
        self._real_input_paths = {os.path.realpath(path) for path in input_paths}
        self._output_stems = UniqueNames()
        self._used_copy_paths: set[Path] = set()
        self._mmocr_records: dict[str, dict[str, Any]] = {}  # Keyed by `img_path`.
        self._existing_icdar_names = set(os.listdir(paths.icdar)) if paths.icdar else set()
        self._labelme_paths: dict[str, Path] = {}  # Keyed by the real path of the image.
        self._labelme_stems = UniqueNames()
        self._orphaned_labelme_stems: set[str] = set()  # Casefolded. These reference no image.
        if paths.labelme:
            self._index_labelme_files(paths.labelme)

    def write_page(self, source_path: str, page: Page, result: Result) -> list[str]:
        """Write each output of one page, and return the error messages of those that failed."""
        stem = build_copy_stem(source_path, page.number) if page.number else Path(source_path).stem
        unique_stem = self._output_stems.allocate_name(stem)
        polygons = [instance.polygon.round(1) for instance in result.get_instances(self.level)]
        detected = _DetectedPage(source_path, page, result, polygons, stem, unique_stem)
        error_messages = []
        for directory, write_output in (
            (self.paths.mmocr_directory, self._add_mmocr_record),
            (self.paths.labelme, self._write_labelme_file),
            (self.paths.icdar, self._write_icdar_file),
            (self.paths.draw, self._write_drawing),
            (self.paths.crops, self._write_crops),
            (self.paths.strokes, self._write_stroke_mask),
        ):
            try:
                if directory:
                    write_output(detected, directory)
            except InputError as error:
                error_messages.append(str(error))
        return error_messages

    def write_mmocr_file(self) -> None:
        """Write the MMOCR label file, if enabled, after the last page.

        Do not call this after an interruption: a partial file would appear to be complete.
        """
        if self.paths.mmocr and self._mmocr_records:
            unit = "line" if self.level == "line" else "word"
            LabelFile([*self._mmocr_records.values()], unit).write(self.paths.mmocr, replace=False)

    def _write_image(self, image: Image.Image | np.ndarray, path: Path) -> None:
        if os.path.realpath(path) in self._real_input_paths:
            raise InputError(f"{path} is an input file and was not overwritten")
        write_image_with_checksum(image, path)

    def _write_drawing(self, detected: _DetectedPage, directory: Path) -> None:
        level = None if self.level in ("word", "block") else self.level  # None draws all levels.
        path = directory / f"{detected.unique_stem}.boxes.png"
        self._write_image(detected.result.draw(level), path)

    def _write_crops(self, detected: _DetectedPage, directory: Path) -> None:
        prefix = f"{detected.unique_stem}.{self.level}"
        paths = (directory / f"{prefix}{index:04d}.png" for index in itertools.count())
        for crop, path in zip(detected.result.crops(self.level), paths):
            self._write_image(crop, path)
        # Delete the remaining crops of an earlier run that had more detections.
        for stale_path in itertools.takewhile(Path.exists, paths):
            is_input = os.path.realpath(stale_path) in self._real_input_paths
            if not is_input and has_valid_checksum(stale_path):
                stale_path.unlink()

    def _write_stroke_mask(self, detected: _DetectedPage, directory: Path) -> None:
        mask = detected.result.stroke_mask() * np.uint8(255)
        self._write_image(mask, directory / f"{detected.unique_stem}.strokes.png")

    def _write_icdar_file(self, detected: _DetectedPage, directory: Path) -> None:
        # An ICDAR file has no image path, so an existing one may belong to any image of this stem.
        unnumbered_name = f"res_{detected.stem}.txt"
        if unnumbered_name in self._existing_icdar_names:
            path = directory / unnumbered_name
            raise InputError(
                f"{detected.source_path}: {path} already exists and was not overwritten"
            )
        text = format_icdar_text(detected.polygons)
        write_text(directory / f"res_{detected.unique_stem}.txt", text, replace=False)

    def _add_mmocr_record(self, detected: _DetectedPage, directory: Path) -> None:
        image_path = Path(detected.source_path)
        if detected.page.number or detected.page.orientation != 1:  # Training ignores EXIF.
            image_path = self._ensure_page_copy(detected, directory)
        relative_path = _compute_relative_path(image_path, directory)
        record = build_mmocr_record(relative_path, detected.result, detected.polygons)
        self._mmocr_records[relative_path] = record

    def _write_labelme_file(self, detected: _DetectedPage, directory: Path) -> None:
        image_path = Path(detected.source_path)
        if detected.page.number:
            image_path = self._ensure_page_copy(detected, directory)
        label_path = self._labelme_paths.get(os.path.realpath(image_path))
        if label_path is None:
            stem = self._labelme_stems.find_unused_name(image_path.stem)
            label_path = directory / f"{stem}.json"
            # An orphaned file may belong to this image, if the image has been moved.
            if stem.casefold() in self._orphaned_labelme_stems:
                raise InputError(
                    f"{detected.source_path}: {label_path} already exists, "
                    "and its imagePath is not an existing file"
                )
        relative_path = _compute_relative_path(image_path, directory)
        record = build_labelme_record(relative_path, detected.result, detected.polygons)
        write_text(label_path, json.dumps(record, indent=1), replace=False)
        self._register_labelme_file(image_path, label_path)

    def _index_labelme_files(self, directory: Path) -> None:
        for label_path in sorted(directory.glob("*.json")):
            image_path = read_labelme_image_path(label_path)
            if image_path is not None and os.path.isfile(image_path):
                self._register_labelme_file(image_path, label_path)
            else:
                self._orphaned_labelme_stems.add(label_path.stem.casefold())

    def _register_labelme_file(self, image_path: Path, label_path: Path) -> None:
        self._labelme_paths[os.path.realpath(image_path)] = label_path
        self._labelme_stems.reserve_name(label_path.stem)

    def _ensure_page_copy(self, detected: _DetectedPage, directory: Path) -> Path:
        """Return a PNG of the page in `directory`, reusing a file that has identical pixels."""
        directory = directory.resolve()
        if directory in detected.copy_paths:
            return detected.copy_paths[directory]
        stem = build_copy_stem(detected.source_path, detected.page.number)
        for name in generate_numbered_names(stem):
            path = directory / f"{name}.png"
            if path in self._used_copy_paths:
                continue
            if not os.path.lexists(path):
                write_image_with_checksum(detected.page.pixels, path, sync=True)
                break
            if np.array_equal(read_untransposed_image(path), detected.page.pixels):
                break
        detected.copy_paths[directory] = path
        self._used_copy_paths.add(path)
        return path


def _compute_relative_path(image_path: Path, label_directory: Path) -> str:
    relative_path = os.path.relpath(os.path.realpath(image_path), label_directory.resolve())
    return Path(relative_path).as_posix()
