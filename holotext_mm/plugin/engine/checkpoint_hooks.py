"""Hooks that write checkpoints atomically, as plain data, and never over an earlier run's."""

import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import barrier, is_main_process
from mmengine.fileio import LocalBackend, register_backend
from mmengine.hooks import CheckpointHook, Hook
from mmengine.model import is_model_wrapper
from mmengine.utils import apply_to
from mmocr.registry import HOOKS
from torch.optim import Optimizer

from holotext_mm.io.atomic_write import StrPath, create_output_directory, write_bytes
from holotext_mm.plugin.engine.checkpoints import prepare_resume
from holotext_mm.plugin.engine.work_directory import (
    LAST_CHECKPOINT_FILE,
    find_last_checkpoint,
    get_file_name,
    record_last_checkpoint,
)

BACKEND_NAME = "holotext"


@register_backend(BACKEND_NAME)
class _AtomicFileBackend(LocalBackend):
    """A local file backend with atomic writes and deferred deletion.

    Deletion is deferred because `CheckpointHook` removes a checkpoint before it saves the next.
    """

    def __init__(self) -> None:
        self.pending_deletions: list[StrPath] = []

    def put(self, obj: bytes, filepath: StrPath) -> None:
        write_bytes(filepath, obj)

    def remove(self, filepath: StrPath) -> None:
        self.pending_deletions.append(filepath)

    def flush_deletions(self) -> None:
        while self.pending_deletions:
            Path(self.pending_deletions.pop()).unlink(missing_ok=True)


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """mmengine's `CheckpointHook`, changed so that no failure or later run loses a checkpoint.

    Checkpoints are written atomically, and one is deleted only after its successor is complete.
    Before training starts, existing checkpoints that are not part of this run's history move to a
    new subdirectory: `earlier_1`, `earlier_2` and so on.

    Args:
        interval: Iterations or epochs between checkpoints. -1 disables periodic saving.
        by_epoch: Whether `interval` counts epochs instead of iterations.
        max_keep_ckpts: Number of most recent checkpoints to keep. -1 keeps all.
        save_best: Name of a validation metric. The checkpoint with its best value is also kept.
        out_dir: Parent directory for the checkpoints, instead of the work directory.
        **kwargs: All other options of `CheckpointHook`.
    """

    backend_args: dict[str, Any] | None

    def before_run(self, runner: Any) -> None:
        if runner._resume and runner._load_from is None:
            runner._load_from = find_last_checkpoint(runner.work_dir)

    def after_load_checkpoint(self, runner: Any, checkpoint: dict[str, Any]) -> None:
        optimizer = getattr(runner.optim_wrapper, "optimizer", None)  # Built only for training.
        if runner._resume and isinstance(optimizer, Optimizer):
            model = runner.model.module if is_model_wrapper(runner.model) else runner.model
            prepare_resume(model, optimizer, checkpoint, runner._load_from)

    def before_train(self, runner: Any) -> None:
        is_remote = "://" in str(self.out_dir) or self.backend_args or self.file_client_args
        if not is_remote:
            self.backend_args = dict(backend=BACKEND_NAME)
            self._prepare_checkpoint_directory(runner)
        super().before_train(runner)

    def _parse_checkpoint_step(self, file_name: str) -> int | None:
        """Return the step in `file_name`, or None if this hook would not write such a file."""
        prefix, suffix = map(re.escape, re.split(r"\{.*\}|$", self.filename_tmpl, maxsplit=1))
        match = re.fullmatch(rf"(?:best_.+_)?{prefix}(\d*){suffix}", file_name)
        return int(match[1] or 0) if match else None

    def _prepare_checkpoint_directory(self, runner: Any) -> None:
        """Create the directory, and archive the checkpoints that this run could overwrite."""
        directory = Path(runner.work_dir)
        if self.out_dir not in (None, runner.work_dir):
            directory = Path(self.out_dir, directory.name).absolute()
        create_output_directory(directory)
        self._relocate_best_checkpoint_paths(runner.message_hub, directory)
        barrier()  # Another process may still be reading `load_from`.
        if not is_main_process():
            return
        resumed_path = Path(runner._load_from) if runner._resume and runner._load_from else None
        if resumed_path and resumed_path.parent.resolve() == directory.resolve():
            resumed_step = runner.epoch if self.by_epoch else runner.iter
            self._archive_checkpoints(runner, directory, after_step=resumed_step)
            record_last_checkpoint(runner.work_dir, directory / resumed_path.name)
        else:
            self._archive_checkpoints(runner, directory, after_step=-1)
            Path(runner.work_dir, LAST_CHECKPOINT_FILE).unlink(missing_ok=True)

    def _relocate_best_checkpoint_paths(self, message_hub: Any, directory: Path) -> None:
        """Confine the resumed `best_ckpt` paths to checkpoint files in `directory`.

        The base class eventually deletes these paths. In a copied work directory they would
        otherwise still refer to the original.
        """
        for key, path in list(message_hub.runtime_info.items()):
            if key.startswith("best_ckpt") and path:
                file_name = get_file_name(path)
                is_checkpoint = self._parse_checkpoint_step(file_name) is not None
                message_hub.update_info(key, str(directory / file_name) if is_checkpoint else None)

    def _archive_checkpoints(self, runner: Any, directory: Path, after_step: int) -> None:
        """Move the checkpoints later than `after_step` to a subdirectory that can be resumed."""
        steps = {path: self._parse_checkpoint_step(path.name) for path in directory.iterdir()}
        paths = [path for path, step in steps.items() if step is not None and step > after_step]
        if not paths:
            return
        candidates = (directory / f"earlier_{number}" for number in itertools.count(1))
        archive_directory = next(candidate for candidate in candidates if not candidate.exists())
        create_output_directory(archive_directory)
        last_path = Path(find_last_checkpoint(runner.work_dir) or "")
        if last_path in paths:
            record_last_checkpoint(archive_directory, archive_directory / last_path.name)
        for path in paths:
            path.rename(archive_directory / path.name)
        runner.logger.warning(f"Moved the checkpoints of an earlier run to {archive_directory}")

    def _save_checkpoint_with_step(self, runner: Any, step: int, meta: dict[str, Any]) -> None:
        """Replace the base method, whose write to `last_checkpoint` is not atomic."""
        expired_path = None
        if self.max_keep_ckpts > 0 and step not in self.keep_ckpt_ids:
            if len(self.keep_ckpt_ids) == self.max_keep_ckpts:
                expired_path = self._get_checkpoint_path(self.keep_ckpt_ids.popleft())
            self.keep_ckpt_ids.append(step)
            runner.message_hub.update_info("keep_ckpt_ids", list(self.keep_ckpt_ids))
        self.last_ckpt = self._get_checkpoint_path(step)
        runner.message_hub.update_info("last_ckpt", self.last_ckpt)
        runner.save_checkpoint(
            self.out_dir,
            self.filename_tmpl.format(step),
            self.file_client_args,
            save_optimizer=self.save_optimizer,
            save_param_scheduler=self.save_param_scheduler,
            meta=meta,
            by_epoch=self.by_epoch,
            backend_args=self.backend_args,
            **self.args,
        )
        if is_main_process():
            record_last_checkpoint(runner.work_dir, self.last_ckpt)
            if expired_path not in (None, self.last_ckpt) and self.file_backend.isfile(
                expired_path
            ):
                self.file_backend.remove(expired_path)
        self._flush_deletions()

    def _save_best_checkpoint(self, runner: Any, metrics: dict[str, float]) -> None:
        super()._save_best_checkpoint(runner, metrics)
        self._flush_deletions()

    def _get_checkpoint_path(self, step: int) -> str:
        return self.file_backend.join_path(self.out_dir, self.filename_tmpl.format(step))

    def _flush_deletions(self) -> None:
        if isinstance(self.file_backend, _AtomicFileBackend):  # Remote backends do not defer.
            self.file_backend.flush_deletions()


@HOOKS.register_module()
class PlainCheckpointHook(Hook):
    """Restricts checkpoints to tensors and built-in types, so they load with `weights_only=True`.

    It removes the history of logged values and converts NumPy values to Python ones.
    """

    def before_save_checkpoint(self, runner: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["message_hub"]["log_scalars"] = {}
        for key in checkpoint.keys() - {"state_dict"}:
            checkpoint[key] = apply_to(
                checkpoint[key],
                lambda value: isinstance(value, np.generic | np.ndarray),
                lambda value: value.tolist(),
            )
