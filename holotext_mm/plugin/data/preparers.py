"""Components for MMOCR's DatasetPreparer. The dataset configs are in configs/dataset_zoo/.

They replace the stock components for these reasons: the obtainer does not validate archive member
paths and prompts for input; the parsers and the packer discard transcripts, character boxes and
line numbers; and the packer applies the EXIF rotation.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from mmocr.datasets.preparers import BaseGatherer, BasePacker, BaseParser
from mmocr.registry import DATA_GATHERERS, DATA_OBTAINERS, DATA_PACKERS, DATA_PARSERS

from holotext_mm.data import archives, dataset_writer
from holotext_mm.data.conversion.image_lookup import match_images
from holotext_mm.data.downscaling import downscale_sample
from holotext_mm.data.file_listing import is_image, list_files
from holotext_mm.data.formats import READERS
from holotext_mm.data.formats.icdar2013_characters import add_character_boxes
from holotext_mm.data.formats.labels import Sample
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile
from holotext_mm.io.image_writing import write_image
from holotext_mm.io.images import read_image

LABEL_SUFFIXES = {".txt", ".gt", ".xml", ".mat", ".json"}
# Matches in "SceneTrialTest" and "ch4_training_images", but not in "latest".
SPLIT_NAME_PATTERN = r"Train|Test|(?<![A-Za-z])(?i:train|test)"


class MissingSplitError(InputError):
    """The user's archives contain no files of one split."""


def infer_split(path: PurePosixPath) -> str | None:
    """Return "train" or "test" from the innermost directory or archive name that contains one."""
    split_names = re.findall(SPLIT_NAME_PATTERN, str(path.parent))
    return split_names[-1].lower() if split_names else None


def restore_source_paths(message: str) -> str:
    """Replace the paths of extracted files in `message` with their paths in the user's sources."""
    return re.sub(r"\S*[/\\]raw[/\\](train|test|all)[/\\]\d+-", "", message)


@DATA_OBTAINERS.register_module()
class ArchiveObtainer:
    """Extract the images and labels of one split into raw/SPLIT, downloading them if necessary.

    Args:
        split: "train" or "test" extracts the files whose path names that split. "all" extracts
            every file once, for a dataset whose paths do not name the splits.
        data_root: The dataset directory. Set by DatasetPreparer.
        task: The MMOCR task name. Set by DatasetPreparer, and unused.
        urls: URLs of the zip files to download if `sources` is empty.
        md5: Expected MD5 digest of each download, by file name.
        homepage: URL shown to the user for a manual download if `urls` is empty.
        split_sources: Names of the sources that belong to `split` although their paths do not
            name it.
        cache_path: Directory in which downloads are kept.
        sources: Local archives, directories or label files to use instead of `urls`.
    """

    def __init__(
        self,
        split: str,
        data_root: str,
        task: str,
        urls: Sequence[str] = (),
        md5: Mapping[str, str] | None = None,
        homepage: str = "",
        split_sources: Sequence[str] = (),
        cache_path: str = "data/cache",
        sources: Sequence[str] = (),
    ) -> None:
        self.split = split
        # The cache path includes the URL's directory, as both ICDAR 2003 archives are scene.zip.
        self.urls_by_path = {Path(cache_path, *url.split("/")[-2:]): url for url in urls}
        self.md5 = md5 or {}
        self.homepage = homepage
        self.split_sources = split_sources
        self.sources = [Path(source) for source in sources]
        self.output_directory = Path(data_root, "raw", split)

    def __call__(self) -> None:
        if self.output_directory.exists():
            return
        sources = self.sources or self._download_archives()
        self.output_directory.mkdir(parents=True)
        for number, source in enumerate(sources, 1):
            self._extract_source(source, number)

    def _download_archives(self) -> list[Path]:
        if not self.urls_by_path:
            raise archives.DownloadError("this dataset has no direct download URL")
        for path, url in self.urls_by_path.items():
            md5 = self.md5.get(path.name)
            if not archives.is_valid_download(path, md5):
                print(f"Downloading {url}")
                archives.download_archive(url, path, md5)
        return list(self.urls_by_path)

    def _extract_source(self, source: Path, number: int) -> None:
        source_name = source.resolve().name if source.name in ("", "..") else source.name

        def is_selected(path: PurePosixPath) -> bool:
            if not is_image(path) and path.suffix.lower() not in LABEL_SUFFIXES:
                return False
            if self.split == "all" or source_name in self.split_sources:
                return True
            return infer_split(source_name / path) == self.split

        destination = self.output_directory / f"{number}-{source_name}"
        archives.extract_files(source, destination, is_selected)


@DATA_GATHERERS.register_module()
class PatternGatherer(BaseGatherer):
    """List all files under `img_dir`, and select the label files among them by glob pattern.

    Args:
        label_patterns: Lowercase glob patterns, matched against the end of each lowercased path.
            The first pattern that matches any file selects the label files.
        **kwargs: Arguments of MMOCR's BaseGatherer, such as `img_dir`.
    """

    def __init__(self, label_patterns: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.label_patterns = label_patterns

    def __call__(self) -> tuple[list[Path], list[Path]]:
        paths = list_files(Path(self.img_dir))
        for pattern in self.label_patterns:
            if label_paths := [path for path in paths if Path(str(path).lower()).match(pattern)]:
                return paths, label_paths
        error_type = InputError if any(map(is_image, paths)) else MissingSplitError
        raise error_type(f"found no {self.split} labels ({' or '.join(self.label_patterns)})")


@DATA_PARSERS.register_module()
class LabelParser(BaseParser):
    """Read the label files, and match each sample to its image.

    Args:
        format: The label format, a key of `holotext_mm.data.formats.READERS`.
        split: "train" or "test". Set by DatasetPreparer.
        nproc: Number of processes. Set by DatasetPreparer, and unused.
        char_file_template: Name of an image's ICDAR 2013 character file, with {} for the image's
            stem. An empty string disables character files.
        allow_missing_images: Skip labels without an image instead of raising an error, for a
            dataset that was published with such labels.
        excluded_images: Stems of labeled images to skip.
        **reader_options: Keyword arguments of the format's `read_samples` function.
    """

    def __init__(
        self,
        format: str,
        split: str,
        nproc: int = 1,
        char_file_template: str = "",
        allow_missing_images: bool = False,
        excluded_images: Sequence[str] = (),
        **reader_options: Any,
    ) -> None:
        super().__init__(split, nproc)
        if format not in READERS:
            raise InputError(
                f"LabelParser: format must be one of {', '.join(READERS)}, got {format!r}"
            )
        self.read_samples = READERS[format]
        self.char_file_template = char_file_template
        self.allow_missing_images = allow_missing_images
        self.excluded_images = excluded_images
        self.reader_options = reader_options

    def parse_files(self, paths: list[Path], label_paths: list[Path]) -> list[tuple[Path, Sample]]:
        """Return (image path, sample) pairs from the two lists of `PatternGatherer`."""
        samples = []
        for label_path in label_paths:
            samples += self.read_samples(label_path, **self.reader_options)
        if not samples:
            raise MissingSplitError(f"the {self.split} label files select no image")
        if self.char_file_template:
            char_file_names = [
                self.char_file_template.format(sample.image_name) for sample in samples
            ]
            _add_characters(samples, char_file_names, paths)
            # Each character file comes with a segmentation mask that has the same stem.
            mask_stems = {Path(name).stem for name in char_file_names}
            paths = [path for path in paths if path.stem not in mask_stems]
        report = Report()
        samples_by_image = match_images(
            samples,
            paths,
            report,
            error_hint="; pass the image archive or directory as well",
            allow_missing_images=self.allow_missing_images,
        )
        for path in [path for path in samples_by_image if path.stem in self.excluded_images]:
            report.add_note("skipped: images that the dataset's config excludes", path)
            del samples_by_image[path]
        if report.notes:
            print(restore_source_paths(report.format_text(max_locations=3)))
        return list(samples_by_image.items())


def _add_characters(samples: list[Sample], char_file_names: list[str], paths: list[Path]) -> None:
    paths_by_name = {path.name: path for path in paths}
    for sample, name in zip(samples, char_file_names):
        if name in paths_by_name:
            add_character_boxes(sample, paths_by_name[name])
        else:
            sample.add_note("kept: images without a character file", sample.location)


@DATA_PACKERS.register_module()
class LabelPacker(BasePacker):
    """Move the labeled images to textdet_imgs/SPLIT, and build records with every label field.

    Args:
        unit: What one label covers, "word" or "line". Written to `metainfo.unit`.
        max_side: If set, each image is EXIF-transposed, downscaled with its labels to at most this
            many pixels per side, and written as JPEG. The labels must refer to the image after
            EXIF transpose. With None, files are unchanged, and labels refer to the image before it.
        **kwargs: Arguments of MMOCR's BasePacker. Set by DatasetPreparer.
    """

    def __init__(self, unit: str = "word", max_side: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if max_side is not None and max_side < 1:
            raise InputError(f"LabelPacker: max_side must be >= 1 or None, got {max_side}")
        self.unit = unit
        self.max_side = max_side

    def __call__(self, samples: list[tuple[Path, Sample]]) -> dict[str, Any]:
        image_directory = dataset_writer.create_image_directory(Path(self.data_root), self.split)
        unique_names = dataset_writer.assign_unique_names(path for path, _ in samples)
        records, error_messages = [], []
        for path, sample in samples:
            try:
                # The image is fully decoded because its header does not reveal truncation.
                pixels = read_image(path, exif=self.max_side is not None)
                height, width = pixels.shape[:2]
                sample.check_size(path, (width, height))
            except InputError as error:
                error_messages.append(str(error))
                continue
            image_path = image_directory / unique_names[path]
            if self.max_side is None:
                path.replace(image_path)
            else:
                pixels = downscale_sample(pixels, sample, self.max_side)
                height, width = pixels.shape[:2]
                image_path = image_path.with_suffix(".jpg")
                write_image(pixels, image_path, quality=95)
            record = dataset_writer.build_image_record(image_path, (width, height), sample.labels)
            records.append(record | sample.extra)
        if error_messages:
            hint = (
                "Download these images again, or extract the dataset and delete them and their "
                "labels:"
            )
            raise InputError("\n  ".join([hint, *error_messages]))
        print(dataset_writer.summarize_split(self.split, records))
        return LabelFile(records, self.unit).to_dict()
