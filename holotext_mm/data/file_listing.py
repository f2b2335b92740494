"""Listing of the files in a directory of images and labels."""

from pathlib import Path, PurePath

from holotext_mm.errors import InputError
from holotext_mm.io import directories
from holotext_mm.io.images import IMAGE_SUFFIXES


def is_image(path: PurePath) -> bool:
    """Return whether `path` has the suffix of a supported image format."""
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_hidden(name: str) -> bool:
    """Return whether `name` is a dotfile or the metadata directory of a macOS archive."""
    return name.startswith(".") or name == "__MACOSX"


def list_files(root: Path) -> list[Path]:
    """Return the sorted paths of all non-hidden files under `root`, following symbolic links.

    Raises:
        InputError: If a directory other than lost+found cannot be listed.
    """
    return directories.list_files(root, _raise_listing_error, is_hidden)


def _raise_listing_error(error: OSError) -> None:
    if Path(error.filename).name != "lost+found":
        raise InputError(f"{error.filename}: {error.strerror}") from error
