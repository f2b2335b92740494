"""Patch of mmengine's checkpoint loader, so that it executes no code from a checkpoint."""

import errno
import os
import pickle
import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from mmengine.runner.checkpoint import CheckpointLoader

from holotext_mm.errors import InputError
from holotext_mm.plugin.compat import unpickling

_original_load_checkpoint = CheckpointLoader.load_checkpoint
# Without the lock, two threads could restore `torch.load` in the wrong order.
_torch_load_lock = threading.RLock()


@contextmanager
def _override_attribute(target: object, name: str, value: Any) -> Iterator[None]:
    """Replace an attribute of a module or class for the duration of the context."""
    original_value = vars(target)[name]  # `getattr` would return a classmethod already bound.
    setattr(target, name, value)
    try:
        yield
    finally:
        setattr(target, name, original_value)


def _remove_config_and_logs(checkpoint: dict[str, Any]) -> None:
    """Remove the log history, and the config text that `resume` and inferencers would execute.

    Even a config of plain values could run code, because its `type` may name any function.
    """
    for key in ("config", "cfg"):
        checkpoint.get("meta", {}).pop(key, None)
    if message_hub := checkpoint.get("message_hub"):
        runtime_info = message_hub.get("runtime_info", {})
        runtime_info.pop("cfg", None)
        resumed_keys = {
            key: is_resumed
            for key, is_resumed in message_hub.get("resumed_keys", {}).items()
            if key in runtime_info
        }
        message_hub.update(log_scalars={}, resumed_keys=resumed_keys)


def _describe_load_error(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, FileNotFoundError):  # mmengine raises it without a `strerror`.
        return os.strerror(errno.ENOENT)
    # EINVAL comes from a seek in a truncated file, which the last line reports.
    if isinstance(error, OSError) and error.errno != errno.EINVAL:
        return error.strerror or str(error)
    global_match = re.search(r"GLOBAL (\S+)", str(error))
    if isinstance(error, pickle.UnpicklingError) and global_match:
        return f"rejected: it contains {global_match[1]!r:.80}, and loading that could run code"
    return "not a checkpoint of tensors and plain data, or a truncated one"


def load_checkpoint(
    filename: str | os.PathLike, map_location: Any = None, logger: Any = "current"
) -> dict[str, Any]:
    """Load a checkpoint without executing any code that it contains.

    Args:
        filename: A path, or a URL with any scheme that mmengine supports.
        map_location: As in `torch.load`.
        logger: As in mmengine's `print_log`.

    Returns:
        The checkpoint, without its config text and log history.

    Raises:
        InputError: The file is missing or corrupt, or it contains objects other than data.
    """
    try:
        # The loader of every URL scheme calls `torch.load`.
        with _torch_load_lock, _override_attribute(torch, "load", unpickling.load_safely):
            checkpoint = _original_load_checkpoint(os.fspath(filename), map_location, logger)
        _remove_config_and_logs(checkpoint)
    except (MemoryError, torch.cuda.OutOfMemoryError, ImportError):
        raise  # These are not caused by the file.
    except Exception as error:  # A corrupt pickle can raise any exception.
        raise InputError(f"{filename}: {_describe_load_error(error)}") from error
    return checkpoint


def use_safe_checkpoint_loader() -> AbstractContextManager:
    """Return a context in which mmengine loads every checkpoint with `load_checkpoint`."""
    return _override_attribute(CheckpointLoader, "load_checkpoint", staticmethod(load_checkpoint))


# Since torch 2.6, mmengine cannot read its own checkpoints, so the patch is permanent. With an
# older torch it can, and it is patched only within `use_safe_checkpoint_loader`.
if unpickling.TORCH_HAS_SAFE_LOADER:
    CheckpointLoader.load_checkpoint = staticmethod(load_checkpoint)
