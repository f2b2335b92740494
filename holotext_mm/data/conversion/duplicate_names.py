"""Selection among images that have the same name, such as day1/001.png and day2/001.png."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from holotext_mm.data.formats.labels import Sample
from holotext_mm.errors import InputError

PathComponents = tuple[str, ...]


class SameNameImages:
    """Images with the same name key, indexed so that a lookup does not scan all of them."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths

    def select_image(self, sample: Sample) -> Path:
        """Return the image that `sample` refers to.

        Each of these criteria breaks the ties of the one before:

        1. The most trailing path components in common with `sample.image_name`.
        2. The same directory as the label file.
        3. The most directory name tokens in common with the label file.
        4. A stem that equals the referenced file name, including its case.

        Raises:
            InputError: If several images are tied on all criteria.
        """
        if len(self.paths) == 1:
            return self.paths[0]
        reference = PurePosixPath(sample.image_name.replace("\\", "/"))
        trailing_components = reference.parts
        while trailing_components not in self._indexes:  # The empty tuple indexes all images.
            trailing_components = trailing_components[1:]
        label_directory = sample.label_path.parent.absolute()
        candidates = self._indexes[trailing_components].find_nearest_images(label_directory)
        candidates = [path for path in candidates if path.stem == reference.name] or candidates
        if len(candidates) > 1:
            raise InputError(
                f"{sample.location}: '{sample.image_name}' could be "
                f"{candidates[0]} or {candidates[1]}"
            )
        return candidates[0]

    @cached_property
    def _indexes(self) -> dict[PathComponents, "_DirectoryIndex"]:
        """For each sequence of trailing path components, an index of the images that end in it."""
        paths_by_components = defaultdict(list)
        for path in self.paths:
            components = path.absolute().parts
            for start in range(len(components) + 1):
                paths_by_components[components[start:]].append(path)
        return {key: _DirectoryIndex(paths) for key, paths in paths_by_components.items()}


class _DirectoryIndex:
    """Images indexed by their directory and by its name tokens. The tables are built lazily."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths

    def find_nearest_images(self, directory: Path) -> list[Path]:
        """Return the images in the absolute `directory`, or else those with most of its tokens."""
        if directory in self._paths_by_directory:
            return self._paths_by_directory[directory]
        tokens = _tokenize_directory(directory)
        posting_lists = [self._posting_lists.get(token, []) for token in tokens]
        scores: dict[int, int] = {}  # Number of common tokens, by image index.
        best_score = 0
        # Visit the rarest tokens first. An image that has not been scored yet can only contain the
        # remaining tokens, so the search normally ends before the tokens that all images contain.
        for visited_count, image_indices in enumerate(sorted(posting_lists, key=len)):
            if best_score > len(tokens) - visited_count:
                break
            for index in image_indices:
                scores[index] = len(tokens & self._token_sets[index])
                best_score = max(best_score, scores[index])
        if not scores:
            return self.paths
        return [self.paths[index] for index in sorted(scores) if scores[index] == best_score]

    @cached_property
    def _paths_by_directory(self) -> dict[Path, list[Path]]:
        paths_by_directory: dict[Path, list[Path]] = {}
        for path in self.paths:
            paths_by_directory.setdefault(path.parent.absolute(), []).append(path)
        return paths_by_directory

    @cached_property
    def _token_sets(self) -> list[set[str]]:
        return [_tokenize_directory(path.parent) for path in self.paths]

    @cached_property
    def _posting_lists(self) -> dict[str, list[int]]:
        """For each token, the indices of the images whose directory contains it."""
        posting_lists: dict[str, list[int]] = {}
        for index, tokens in enumerate(self._token_sets):
            for token in tokens:
                posting_lists.setdefault(token, []).append(index)
        return posting_lists


def _tokenize_directory(directory: Path) -> set[str]:
    """Return the lowercase alphanumeric runs in the absolute path of `directory`."""
    return set(re.split(r"[\W_]+", str(directory.absolute()).lower()))
