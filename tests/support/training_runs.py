"""Helpers that run `holotext train` on the one-weight model and inspect its work directory."""

import itertools
import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from holotext_mm.cli import main
from tests.support.one_weight import CONFIG, OneWeightModel

CHECKPOINT_HOOK = "default_hooks.checkpoint"
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
# Within a process, mmengine shares message hubs and visualizers that have the same name.
UNIQUE_NAMES = (f"run{number}" for number in itertools.count())

requires_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")


@pytest.fixture
def one_weight_config(tmp_path, monkeypatch):
    """Change to a temporary directory that contains one_weight.py."""
    monkeypatch.chdir(tmp_path)
    Path("one_weight.py").write_text(CONFIG)


def run_training(*cfg_options, flags="", work_dir="run", max_iters=2):
    """Train one_weight.py and return the exit status."""
    command = ["train", "one_weight.py", "--work-dir", work_dir, *flags.split()]
    names = (f"{key}={next(UNIQUE_NAMES)}" for key in ("experiment_name", "visualizer.name"))
    options = [f"train_cfg.max_iters={max_iters}", *names, *cfg_options]
    return main([*command, "--cfg-options", *options])


def read_weights(directory):
    """Return the weight of each checkpoint in `directory`, by file stem."""
    return {
        path.stem: torch.load(path, weights_only=True)["state_dict"]["weight"].item()
        for path in Path(directory).glob("*.pth")
    }


def call_after_each_step(monkeypatch, callback):
    train_step = OneWeightModel.train_step

    def run_step_and_callback(*args, **kwargs):
        log_vars = train_step(*args, **kwargs)
        callback()
        return log_vars

    monkeypatch.setattr(OneWeightModel, "train_step", run_step_and_callback)


@contextmanager
def limit_file_size(max_bytes):
    """Make writes beyond `max_bytes` fail, which simulates a full disk."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
