"""Discovery of a user's label files, and detection of their format."""

import re
from pathlib import Path

from holotext_mm.data.conversion.path_normalization import compute_name_key
from holotext_mm.data.file_listing import is_image
from holotext_mm.data.formats import icdar
from holotext_mm.data.report import Report
from holotext_mm.errors import InputError
from holotext_mm.io.text_files import locate_errors

FORMATS = ("icdar", "icdar-polygon", "paddle", "labelme", "coco", "mmocr", "alto", "page", "pdf")
# (suffix, format, pattern). The patterns match raw bytes, so that a malformed label file is still
# recognized and its syntax error reported.
FORMAT_SIGNATURES = [
    (".json", "mmocr", rb'"data_list"\s*:'),
    (".json", "labelme", rb'"shapes"\s*:'),
    (".json", "coco", rb'"(annotations|file_name)"\s*:'),
    (".xml", "alto", rb"<(\w+:)?alto\b"),
    (".xml", "page", rb"<(\w+:)?PcGts\b"),
    (".txt", "paddle", rb'[\s,;]"?\[\s*\{\s*["\']|\t\[\]'),
    (".txt", "icdar", rb'(?m)^\W*([-.\d]+[",; \t]+){3}[-.\d]'),
]
# For an empty or corrupt file that is named like a label file.
FALLBACK_FORMATS = {".txt": "icdar", ".json": "labelme"}


def is_pdf(path: Path, requested_format: str | None = None) -> bool:
    """Return whether the suffix of `path`, or the format that the user requested, is PDF."""
    return requested_format == "pdf" or path.suffix.lower() == ".pdf"


def find_label_files(
    source: Path, paths: list[Path], requested_format: str | None, report: Report
) -> tuple[str, list[Path]]:
    """Select the label files of `source`.

    Args:
        source: A directory or a single file.
        paths: The files under `source`, and the images.
        requested_format: One of `FORMATS`, or None to detect the format.
        report: Receives a note for every file that is not read.

    Returns:
        The format, and the files in that format.

    Raises:
        InputError: If there are no label files, or their format is ambiguous.
    """
    if source.is_file() and requested_format:
        return requested_format, [source]
    image_keys = {compute_name_key(path.name) for path in paths if is_image(path)}
    candidates = [source] if source.is_file() else [path for path in paths if not is_image(path)]
    formats = {path: _detect_format(path, image_keys) for path in candidates}
    label_format = requested_format or _select_format(source, formats)
    detected_format = label_format.removesuffix("-polygon")
    label_paths = [path for path in candidates if formats[path] == detected_format]
    if not label_paths:
        searched_formats = requested_format or ", ".join(FORMATS)
        raise InputError(f"{source}: found no labels in {searched_formats} format")
    if label_format == "icdar" and not requested_format:
        for path in label_paths:
            if location := icdar.find_ambiguous_line(path):
                raise InputError(
                    f"{location}: more than eight numbers. Pass --format icdar-polygon if they are "
                    "points, or --format icdar if they belong to the transcript"
                )
    for path in sorted(set(candidates).difference(label_paths)):
        report.add_note(f"not read: files that are neither images nor {label_format} labels", path)
    return label_format, label_paths


def _detect_format(path: Path, image_keys: set[str]) -> str | None:
    if is_pdf(path):
        return "pdf"
    suffix = path.suffix.lower()
    # With an image suffix appended, the key keeps any image suffix in the stem, as in a.jpg.txt.
    name_keys = (compute_name_key(path.stem), compute_name_key(path.stem + ".png"))
    has_label_name = path.name.startswith("gt_") or not image_keys.isdisjoint(name_keys)
    if suffix == ".csv":  # Unrelated tables also have rows of numbers, so only the name counts.
        return "icdar" if has_label_name else None
    if suffix not in (".json", ".txt", ".xml"):
        return None
    with locate_errors(path):
        contents = path.read_bytes().replace(b"\0", b"")  # UTF-16 pads ASCII with null bytes.
    for signature_suffix, label_format, pattern in FORMAT_SIGNATURES:
        if suffix == signature_suffix and re.search(pattern, contents):
            return label_format
    if path.name == "Label.txt":
        return "paddle"
    return FALLBACK_FORMATS.get(suffix) if has_label_name else None


def _select_format(source: Path, formats: dict[Path, str | None]) -> str:
    """Return the only detected format, or "" if none was detected."""
    example_paths = {name: path for path, name in formats.items() if name}
    if len(example_paths) > 1:  # A PDF among labels is documentation, or the source of the images.
        example_paths.pop("pdf", None)
    if len(example_paths) > 1:
        listing = ", ".join(f"{name} ({path})" for name, path in example_paths.items())
        raise InputError(f"{source} has labels in several formats: {listing}; choose with --format")
    return next(iter(example_paths), "")
