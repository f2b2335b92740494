"""Detection of a name match in the wrong directory: day2/001.png for a missing day1/001.png."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from holotext_mm.data.conversion.path_normalization import normalize_path
from holotext_mm.data.formats.labels import Sample

Match = tuple[Sample, Path]


class _DirectoryPair(NamedTuple):
    """The directory that a label file refers to, and the one in which its image was matched."""

    example: Match
    image_directory: Path
    referenced_components: tuple[str, ...]  # As written in the label file, without "..".
    expected_components: tuple[str, ...]  # The reference, resolved from the label file.
    actual_components: tuple[str, ...]  # Of `image_directory`.

    @property
    def similarity(self) -> int:
        """Number of path components that the two directories have in common."""
        return len(set(self.expected_components) & set(self.actual_components))

    def is_consistent(self) -> bool:
        """Return whether the image directory is the expected one, or ends in the reference."""
        reference = self.referenced_components
        return self.expected_components == self.actual_components or (
            bool(reference) and self.actual_components[-len(reference) :] == reference
        )


def find_directory_mismatch(matches: Sequence[Match], search_root: Path | None) -> Match | None:
    """Return a match whose image has the right name but belongs to another directory.

    A dataset that has moved as a unit is valid, so differing paths are not sufficient evidence.
    Either one of the two directories is also matched with a more similar directory, or the image
    is in a sibling of the expected directory.

    Args:
        matches: (sample, image path) pairs.
        search_root: The directory that was listed for images. None disables the sibling check.
    """
    pairs = _collect_directory_pairs(matches)
    best_similarity: dict[Path | tuple[str, ...], int] = defaultdict(int)
    for pair in pairs:
        for key in (pair.expected_components, pair.image_directory):
            best_similarity[key] = max(best_similarity[key], pair.similarity)
    # Without the cache, a parent of N image directories would be listed N times.
    list_subdirectories = cache(_list_subdirectory_names)
    for pair in pairs:
        if pair.is_consistent():
            continue
        has_better_pair = pair.similarity < max(
            best_similarity[pair.expected_components], best_similarity[pair.image_directory]
        )
        if has_better_pair or (
            search_root and _is_in_sibling_directory(pair, search_root, list_subdirectories)
        ):
            return pair.example
    return None


def _collect_directory_pairs(matches: Sequence[Match]) -> list[_DirectoryPair]:
    examples = {}
    for sample, image_path in matches:
        reference = normalize_path(sample.image_name).parent
        examples[sample.label_path.parent, reference, image_path.parent] = sample, image_path
    return [
        _DirectoryPair(
            example,
            image_directory,
            referenced_components=tuple(name for name in reference.parts if name != ".."),
            expected_components=_split_absolute_path(label_directory / reference),
            actual_components=_split_absolute_path(image_directory),
        )
        for (label_directory, reference, image_directory), example in examples.items()
    ]


def _is_in_sibling_directory(
    pair: _DirectoryPair, search_root: Path, list_subdirectories: Callable[[Path], set[str]]
) -> bool:
    """Return whether the path from `search_root` to the image branches off the expected path.

    It does if a component differs from an expected one only in its digits, or if the directory
    that the label file names exists next to a component.
    """
    if not pair.image_directory.is_relative_to(search_root):
        return False
    missing_names = set(pair.expected_components).difference(pair.actual_components)
    missing_patterns = {_mask_digits(name) for name in missing_names}
    missing_referenced_names = missing_names.intersection(pair.referenced_components)
    parent = search_root
    for component in pair.image_directory.relative_to(search_root).parts:
        if list_subdirectories(parent) & missing_referenced_names:
            return True
        if _mask_digits(normalize_path(component).name) in missing_patterns:
            return True
        parent /= component
    return False


def _list_subdirectory_names(directory: Path) -> set[str]:
    return {normalize_path(path.name).name for path in directory.iterdir() if path.is_dir()}


def _mask_digits(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _split_absolute_path(directory: Path) -> tuple[str, ...]:
    return normalize_path(os.path.abspath(directory)).parts
