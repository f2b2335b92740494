"""Pairing each labeled image with its record of detections, by path."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from holotext_mm.errors import InputError
from holotext_mm.io.output_names import build_copy_stem
from holotext_mm.scoring.files import ImageRecord

SplitPath = tuple[str, ...]  # A path's directory names and file name.
RecordIndex = dict[SplitPath, ImageRecord]


def pair_images(
    labels: Sequence[ImageRecord], detections: Sequence[ImageRecord]
) -> tuple[list[tuple[ImageRecord, ImageRecord]], list[str]]:
    """Pair label and detection records by file name.

    Where a name occurs in several directories, the longest common path suffix decides.

    Returns:
        A (labels, detections) pair for each labeled image, with an empty record where it has no
        detections; and warnings about the records that were not paired.

    Raises:
        InputError: If a path is repeated or ambiguous, or if no record can be paired.
    """
    labeled_names = {_split_path(record.image)[-1] for record in labels}
    detections = [_rename_to_labeled_copy(record, labeled_names) for record in detections]
    unpaired_labels, unpaired_detections = _index_by_path(labels), _index_by_path(detections)
    detections_by_label_path = _pop_pairs(unpaired_labels, unpaired_detections)
    if not detections_by_label_path:
        raise InputError(
            f"no detections match a labeled image: detections name {_format_examples(detections)}"
            f"; labels name {_format_examples(labels)}"
        )
    pairs = []
    for record in labels:
        empty_record = ImageRecord(record.image, record.size, instances=[], source="")
        pairs.append(
            (record, detections_by_label_path.get(_split_path(record.image), empty_record))
        )
    unpaired = {
        "labeled images without a line of detections, scored as misses": unpaired_labels,
        "lines of detections for unlabeled images, skipped": unpaired_detections,
    }
    warnings = [
        f"{description}: {len(records)} ({_format_examples(list(records.values()))})"
        for description, records in unpaired.items()
        if records
    ]
    return pairs, warnings


def _pop_pairs(labels: RecordIndex, detections: RecordIndex) -> RecordIndex:
    """Remove the matching paths from both indexes, and return the detections by label path."""
    detections_by_label_path = {}
    paired_paths: list[SplitPath] = []  # Of both indexes.
    for length in range(max(map(len, labels), default=0), 0, -1):
        paired_suffixes = {path[-length:] for path in paired_paths}
        detection_groups = _group_by_suffix(detections, length)
        for suffix, label_paths in _group_by_suffix(labels, length).items():
            detection_paths = detection_groups.get(suffix)
            if not detection_paths:
                continue
            paths = label_paths + detection_paths
            # Once directories have distinguished equal names, b/1.jpg must not match c/1.jpg.
            if suffix in paired_suffixes and suffix not in paths:
                continue
            if len(paths) > 2:
                records = [labels[path] for path in label_paths]
                records += [detections[path] for path in detection_paths]
                names = ", ".join(f"{record.image} ({record.source})" for record in records[:6])
                raise InputError(f"ambiguous file name; include the directories in paths: {names}")
            del labels[label_paths[0]]
            detections_by_label_path[label_paths[0]] = detections.pop(detection_paths[0])
            paired_paths += paths
    return detections_by_label_path


def _group_by_suffix(records: RecordIndex, length: int) -> dict[SplitPath, list[SplitPath]]:
    groups = defaultdict(list)
    for path in records:
        if len(path) >= length:
            groups[path[-length:]].append(path)
    return groups


def _rename_to_labeled_copy(record: ImageRecord, labeled_names: set[str]) -> ImageRecord:
    """Give a page or an EXIF-transposed image the name of the PNG copy that its labels refer to.

    Labels that name a multi-page file itself refer to page 1.
    """
    if record.page is None and record.orientation == 1:
        return record
    *directories, name = _split_path(record.image)
    copy_name = f"{build_copy_stem(name, record.page)}.png"
    is_original_labeled = record.page is None or (record.page == 1 and name in labeled_names)
    if copy_name not in labeled_names and is_original_labeled:
        return record
    return replace(record, image="/".join([*directories, copy_name]), orientation=1)


def _split_path(path: str) -> SplitPath:
    # macOS stores accented names in decomposed form.
    path = unicodedata.normalize("NFC", path).replace("\\", "/")
    return tuple(posixpath.normpath(path).split("/"))


def _index_by_path(records: Sequence[ImageRecord]) -> RecordIndex:
    index: RecordIndex = {}
    for record in records:
        if (first := index.setdefault(_split_path(record.image), record)) is not record:
            raise InputError(f"{record.source}: {record.image} is already listed at {first.source}")
    return index


def _format_examples(records: Sequence[ImageRecord]) -> str:
    names = [record.image for record in records[:3]]
    return ", ".join([*names, "..."] if len(records) > 3 else names) or "no image"
