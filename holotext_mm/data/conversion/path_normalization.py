"""Normalization of paths that were written on any operating system."""

from pathlib import PurePosixPath
from unicodedata import normalize

from holotext_mm.data.file_listing import is_image


def normalize_path(path: str) -> PurePosixPath:
    """Return `path` in lowercase, with forward slashes and in NFC (macOS decomposes accents)."""
    return PurePosixPath(normalize("NFC", path).strip().replace("\\", "/").lower())


def compute_name_key(path: str) -> str:
    """Return the normalized file name of `path`, without an image suffix."""
    normalized_path = normalize_path(path)
    return normalized_path.stem if is_image(normalized_path) else normalized_path.name
