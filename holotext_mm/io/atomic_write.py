"""Atomic file writes. Every output file of the package is written through this module."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from holotext_mm.errors import InputError

StrPath = str | os.PathLike[str]


def check_writable(path: StrPath, replace: bool = True) -> None:
    """Raise InputError if `write_atomically(path, replace)` would. Creates the parent directory.

    Call this before a long computation, so that an invalid output path fails early.
    """
    with _translate_os_errors(path):
        if not _is_stream(path):
            _probe_directory(_resolve_target(path, replace).parent)


def create_output_directory(directory: StrPath) -> None:
    """Create `directory` if necessary, and raise InputError if no file can be written in it."""
    with _translate_os_errors(directory):
        _probe_directory(Path(directory))


@contextmanager
def write_atomically(path: StrPath, replace: bool = True, sync: bool = True) -> Iterator[Path]:
    """Yield a temporary file, and rename it to `path` if the `with` block succeeds.

    Args:
        path: The output path. A pipe or a device is written directly.
        replace: Whether to overwrite an existing file. If False, an existing file is an error.
        sync: Whether to call fsync before the rename, so that the file is also complete after a
            power failure. This takes milliseconds.

    Yields:
        The path of a hidden file that has the same directory and suffix as the output file.

    Raises:
        InputError: The file cannot be written.
    """
    with _translate_os_errors(path):
        if _is_stream(path):
            yield Path(path)
            return
        target = _resolve_target(path, replace)
        with _create_temporary_file(target.parent, target.suffix) as temporary_path:
            if target.exists():
                shutil.copymode(target, temporary_path)  # Preserve restrictive permissions.
            yield temporary_path
            if sync:
                with temporary_path.open("rb+") as file:
                    os.fsync(file.fileno())
            # Check again: another process may have created the target in the meantime.
            temporary_path.replace(_resolve_target(path, replace))


def write_bytes(path: StrPath, data: bytes, replace: bool = True) -> None:
    """Write `data` atomically. If `replace` is False, an existing file is an error."""
    with write_atomically(path, replace) as temporary_path:
        temporary_path.write_bytes(data)


def write_text(path: StrPath, text: str, replace: bool = True) -> None:
    """Write `text` atomically as UTF-8. If `replace` is False, an existing file is an error."""
    write_bytes(path, text.encode(), replace)


@contextmanager
def _translate_os_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _is_stream(path: StrPath) -> bool:
    """Return whether `path` is a pipe or a device (/dev/null), which a rename would replace."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _resolve_target(path: StrPath, replace: bool) -> Path:
    """Resolve the symlinks in `path`, and check that the resulting file may be written."""
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a directory")
    if target.exists() and not replace:
        raise InputError(f"{path} already exists and was not overwritten")
    if target.exists() and not os.access(target, os.W_OK):  # A rename ignores the file's mode.
        raise InputError(f"cannot write {path}: it is read-only")
    return target


@contextmanager
def _create_temporary_file(directory: Path, suffix: str = "") -> Iterator[Path]:
    if directory.exists() and not directory.is_dir():
        raise InputError(f"cannot write into {directory}: it is not a directory")
    directory.mkdir(parents=True, exist_ok=True)
    temporary_path = directory / f".partial-{secrets.token_hex(6)}{suffix}"
    temporary_path.touch(exist_ok=False)  # The mode follows the umask; tempfile would use 0600.
    try:
        yield temporary_path
    finally:
        temporary_path.unlink(missing_ok=True)


def _probe_directory(directory: Path) -> None:
    with _create_temporary_file(directory) as temporary_path:
        temporary_path.write_bytes(b"\0")  # Creating an empty file succeeds even on a full disk.
