"""Hidden temporary directories, each protected by a file lock.

If a process is killed, the next process that uses the same parent removes its directory.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DIRECTORY_PREFIX = ".holotext-partial-"
LOCK_FILE_NAME = "lock"
CONTENTS_DIRECTORY_NAME = "contents"


@contextmanager
def create_temporary_directory(parent: Path) -> Iterator[Path]:
    """Yield an empty directory under `parent`, and delete it on exit unless it has been moved."""
    container = Path(tempfile.mkdtemp(prefix=DIRECTORY_PREFIX, dir=parent))
    try:
        with (container / LOCK_FILE_NAME).open("wb", buffering=0) as lock_file:
            # On a file system without locks, no process removes the directory of another.
            with suppress(OSError):
                _acquire_lock(lock_file)
            lock_file.write(b"\n")
            directory = container / CONTENTS_DIRECTORY_NAME
            directory.mkdir()  # Unlike `container`, it has the default permissions.
            yield directory
    finally:
        _remove_container(container)


def remove_stale_directories(parent: Path) -> None:
    """Delete the temporary directories in `parent` that no running process has locked."""
    for lock_path in list(parent.glob(f"{DIRECTORY_PREFIX}*/{LOCK_FILE_NAME}")):
        with suppress(OSError):
            with lock_path.open("rb+") as lock_file:
                if not lock_path.stat().st_size:  # Its process has not acquired the lock yet.
                    continue
                _acquire_lock(lock_file)
            _remove_container(lock_path.parent)


def _acquire_lock(file: BinaryIO) -> None:
    """Lock `file`, or raise OSError if it is locked. The OS releases it when the process ends."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_container(container: Path) -> None:
    """Delete the lock file last, so that the next process resumes an interrupted removal."""
    shutil.rmtree(container / CONTENTS_DIRECTORY_NAME, ignore_errors=True)
    shutil.rmtree(container, ignore_errors=True)
