"""Download and extraction of dataset archives."""

import hashlib
import http.client
import re
import shutil
import ssl
import tarfile
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from holotext_mm.data.file_listing import is_hidden, list_files
from holotext_mm.data.temporary_directories import (
    create_temporary_directory,
    remove_stale_directories,
)
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import create_output_directory

CORRUPT_ARCHIVE_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError)
DOWNLOAD_TIMEOUT_SECONDS = 30
HASH_BLOCK_BYTES = 2**20


class DownloadError(InputError):
    """A file cannot be downloaded automatically, so the user must download it manually."""


def is_valid_download(path: Path, md5: str | None) -> bool:
    """Return whether `path` is a file and, if `md5` is given, has that hexadecimal digest."""
    if not path.is_file():
        return False
    if not md5:
        return True
    digest = hashlib.md5(usedforsecurity=False)
    with path.open("rb") as file:
        while block := file.read(HASH_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest() == md5


def download_archive(url: str, output_path: Path, md5: str | None = None) -> None:
    """Download a zip file atomically.

    Args:
        url: URL of the zip file.
        output_path: File to create. It appears only after the download has been verified.
        md5: Expected hexadecimal MD5 digest, or None to skip the comparison.

    Raises:
        DownloadError: If the request fails, or the response is not the expected zip file.
    """
    create_output_directory(output_path.parent)
    remove_stale_directories(output_path.parent)
    with create_temporary_directory(output_path.parent) as temporary_directory:
        temporary_path = temporary_directory / output_path.name
        try:
            # Importing MMOCR disables certificate verification in urllib's default context.
            response = urllib.request.urlopen(
                url, timeout=DOWNLOAD_TIMEOUT_SECONDS, context=ssl.create_default_context()
            )
            with response, temporary_path.open("wb") as file:
                shutil.copyfileobj(response, file)
            if not zipfile.is_zipfile(temporary_path):
                raise OSError("not a complete zip file; the site may require a login")
            if not is_valid_download(temporary_path, md5):
                raise OSError(f"its MD5 is not the published {md5}")
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise DownloadError(f"cannot download {url}: {reason}") from error
        temporary_path.replace(output_path)


def extract_files(
    source: Path, output_directory: Path, is_selected: Callable[[PurePosixPath], bool]
) -> None:
    """Copy the selected, non-hidden regular files of `source` into `output_directory`.

    Args:
        source: A directory, a zip or tar file, or a single label file.
        output_directory: Destination. Nothing is written outside it.
        is_selected: Predicate on a file's path relative to `source`.

    Raises:
        InputError: If `source` is corrupt, or a member's path points outside the archive.
    """
    try:
        for member_name, open_member in _iterate_members(source):
            path = PurePosixPath(member_name.replace("\\", "/"))
            if _is_unsafe_path(path):
                raise InputError(f"{source}: member '{member_name}' points outside the archive")
            if any(map(is_hidden, path.parts)) or not is_selected(path):
                continue
            output_path = output_directory / path
            output_path.parent.mkdir(parents=True, exist_ok=True)
            with open_member() as input_file, output_path.open("wb") as output_file:
                shutil.copyfileobj(input_file, output_file)
    except (*CORRUPT_ARCHIVE_ERRORS, OSError) as error:
        raise InputError(f"cannot extract {source}: {error}") from error


def _is_unsafe_path(path: PurePosixPath) -> bool:
    # On Windows, a drive letter in any component discards the components before it.
    has_drive_letter = re.search(r"(^|/)\w:", str(path)) is not None
    return path.is_absolute() or ".." in path.parts or has_drive_letter


def _iterate_members(source: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Yield each regular file's path relative to `source`, and a function that opens the file."""
    if source.is_dir():
        for path in list_files(source):
            yield path.relative_to(source).as_posix(), partial(path.open, "rb")
    elif source.suffix.lower() == ".zip":
        with zipfile.ZipFile(source) as zip_file:
            for zip_member in zip_file.infolist():
                if not zip_member.is_dir():
                    yield zip_member.filename, partial(zip_file.open, zip_member)
    elif re.search(r"(?i)\.(tar(\.\w+)?|tgz)$", source.name):
        with tarfile.open(source) as tar_file:
            for tar_member in tar_file:
                if tar_member.isfile():
                    yield tar_member.name, partial(tar_file.extractfile, tar_member)
    else:  # A single label file.
        yield source.name, partial(source.open, "rb")
