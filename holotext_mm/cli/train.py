"""`holotext train`, also run as tools/train.py."""

import argparse

from mmengine.config import Config
from mmengine.device import get_device
from mmengine.runner import Runner

from holotext_mm.cli.experiment import add_run_arguments, read_run_config
from holotext_mm.errors import InputError
from holotext_mm.plugin.compat.checkpoint_loader import use_safe_checkpoint_loader
from holotext_mm.plugin.engine.config_errors import explain_config_errors
from holotext_mm.plugin.engine.work_directory import find_last_checkpoint, lock_work_directory

MMENGINE_DEFAULT_CHECKPOINT_HOOK = dict(type="CheckpointHook", interval=1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("--resume", action="store_true", help="resume from the last checkpoint")
    parser.add_argument(
        "--amp", action="store_true", help="use mixed precision (bfloat16 on a CPU)"
    )
    parser.add_argument(
        "--auto-scale-lr", action="store_true", help="scale the learning rate with the batch size"
    )


def run_command(args: argparse.Namespace) -> int:
    cfg = read_run_config(args)
    _use_safe_checkpoint_hook(cfg)
    if args.amp:
        if get_device() == "mps":
            raise InputError("--amp is not available on an Apple GPU")
        cfg.optim_wrapper.update(type="AmpOptimWrapper", loss_scale="dynamic")
    if args.auto_scale_lr:
        cfg.merge_from_dict({"auto_scale_lr.enable": True})
    if args.resume:
        # mmengine would resume from the config's `load_from`, which names the initial weights.
        has_checkpoint = find_last_checkpoint(cfg.work_dir) is not None
        cfg.resume = has_checkpoint or "load_from" in (args.cfg_options or {})
        if has_checkpoint:
            cfg.load_from = None
    with explain_config_errors(cfg):
        runner = Runner.from_cfg(cfg)
        if args.resume and not cfg.resume:
            runner.logger.warning(f"{cfg.work_dir} has no checkpoint to resume: starting at step 0")
        with lock_work_directory(runner.work_dir), use_safe_checkpoint_loader():
            runner.train()
    return 0


def _use_safe_checkpoint_hook(cfg: Config) -> None:
    """Replace mmengine's `CheckpointHook`, in configs that do not inherit from the bundled ones."""
    hooks = cfg.get("default_hooks") or {}
    hook = hooks.get("checkpoint", MMENGINE_DEFAULT_CHECKPOINT_HOOK)
    if hook and hook["type"] == "CheckpointHook":
        cfg.default_hooks = dict(hooks, checkpoint=dict(hook, type="SafeCheckpointHook"))
