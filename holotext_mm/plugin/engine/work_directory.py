"""The state of a training run's work directory: its lock and its `last_checkpoint` file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

import filelock
from mmengine.dist import is_main_process

from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import StrPath, write_bytes

# mmengine stores the absolute path of the newest checkpoint in this file.
LAST_CHECKPOINT_FILE = "last_checkpoint"


def get_file_name(path: str) -> str:
    """Return the last component of a path that was stored on either Windows or POSIX."""
    return PureWindowsPath(path).name  # Splits at both slashes and backslashes.


def find_last_checkpoint(work_dir: StrPath) -> str | None:
    """Return the checkpoint to resume from, or None if `work_dir` records none.

    A file of the same name in `work_dir` takes precedence over the stored absolute path, so a
    moved or copied directory resumes from its own checkpoint.
    """
    pointer_path = Path(work_dir, LAST_CHECKPOINT_FILE)
    stored_path = os.fsdecode(pointer_path.read_bytes()).strip() if pointer_path.is_file() else ""
    local_path = Path(work_dir, get_file_name(stored_path))
    return str(local_path) if local_path.is_file() else stored_path or None


def record_last_checkpoint(work_dir: StrPath, checkpoint_path: StrPath) -> None:
    """Atomically write `checkpoint_path` to the `last_checkpoint` file of `work_dir`."""
    write_bytes(Path(work_dir, LAST_CHECKPOINT_FILE), os.fsencode(checkpoint_path))


@contextmanager
def lock_work_directory(work_dir: StrPath) -> Iterator[None]:
    """Hold an exclusive file lock on `work_dir`.

    The operating system releases the lock when the process ends, even if it is killed.

    Raises:
        InputError: Another run holds the lock.
    """
    lock = filelock.FileLock(Path(work_dir, ".lock"))
    try:
        if is_main_process():
            lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"another run is training in {work_dir}. Choose a different --work-dir"
        ) from None
    except NotImplementedError:  # Some cluster file systems do not support locks.
        pass
    try:
        yield
    finally:
        lock.release()
