"""Recursive directory traversal."""

import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from holotext_mm.errors import InputError
from holotext_mm.io.images import IMAGE_SUFFIXES

INPUT_SUFFIXES = IMAGE_SUFFIXES | {".pdf", ".heic", ".heif"}


def _is_dotfile(name: str) -> bool:
    return name.startswith(".")


def list_files(
    root: Path,
    on_error: Callable[[OSError], object],
    is_hidden: Callable[[str], bool] = _is_dotfile,
    defer_links: bool = False,
    on_hidden: Callable[[Path], object] | None = None,
) -> list[Path]:
    """List the files under `root` recursively, following symlinks and visiting each directory once.

    Args:
        root: The directory to search.
        on_error: Called with the error of each directory that cannot be listed. The traversal
            continues unless it raises.
        is_hidden: Returns True for the name of a file or directory to skip.
        defer_links: Whether to visit symlinked directories last, so that a directory with several
            paths is listed under its real one. Otherwise the first path in sorted order is used.
        on_hidden: Called with the path of each skipped file or directory.

    Returns:
        The sorted paths of all entries other than directories, including broken symlinks.
    """
    files = []
    visited_real_paths = set()
    pending_directories = deque([root])
    while pending_directories:
        directory = pending_directories.popleft()
        real_path = os.path.realpath(directory)
        if real_path in visited_real_paths:
            continue
        visited_real_paths.add(real_path)
        try:
            with os.scandir(os.fspath(directory)) as scanner:
                entries = list(scanner)
        except OSError as error:
            on_error(error)
            continue
        subdirectories = []
        for entry in sorted(entries, key=lambda entry: entry.name):
            path = directory / entry.name
            if is_hidden(entry.name):
                if on_hidden:
                    on_hidden(path)
            elif not _is_directory(entry):
                files.append(path)
            elif defer_links and entry.is_symlink():
                pending_directories.append(path)
            else:
                subdirectories.append(path)
        pending_directories.extendleft(reversed(subdirectories))  # Depth first, in sorted order.
    return sorted(files)


def find_images(
    root: Path, on_skip: Callable[[Path], object] | None = None
) -> tuple[list[Path], list[InputError]]:
    """Find the images and PDFs under `root`, skipping hidden files and directories.

    Args:
        root: The directory to search.
        on_skip: Called with each hidden file or directory, and each file with another suffix.

    Returns:
        The sorted paths, and an error for each unreadable directory and each broken symlink.
    """
    image_paths = []
    errors = []

    def record_error(error: OSError) -> None:
        errors.append(InputError(f"{error.filename}: {error.strerror}"))

    for path in list_files(root, record_error, defer_links=True, on_hidden=on_skip):
        if path.suffix.lower() in INPUT_SUFFIXES:
            image_paths.append(path)
        elif not os.path.exists(path):  # Its target may be a directory on an unmounted disk.
            errors.append(InputError(f"{path}: a broken link, or no permission to follow it"))
        elif on_skip:
            on_skip(path)
    return image_paths, errors


def _is_directory(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A symlink loop, or a symlink to an inaccessible path.
        return False
