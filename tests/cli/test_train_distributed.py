"""`holotext train --launcher pytorch` in two processes."""

import os
import subprocess
from pathlib import Path

import pytest
import torch

from tests.support.config_steps import ROOT, SMALL_RUN_OPTIONS, run_environment  # noqa: F401
from tests.support.training_runs import (
    TORCHRUN,
    one_weight_config,  # noqa: F401
    read_weights,
    requires_cpu,
)

pytestmark = pytest.mark.slow

ARCHIVE_AND_RESUME_SCRIPT = """
import shutil
import torch.distributed
from tests.support.training_runs import run_training

launcher = "--launcher pytorch"
assert run_training(flags=launcher) == 0
assert run_training("load_from=run/iter_2.pth", flags=launcher) == 0
torch.distributed.barrier()
if torch.distributed.get_rank() == 0:
    shutil.move("run", "moved")
torch.distributed.barrier()
assert run_training(flags=f"{launcher} --resume", work_dir="moved", max_iters=3) == 0
"""

# Runs the script in its arguments, and records the threads that are alive at interpreter exit.
RECORD_THREADS_SCRIPT = """
import atexit, os, pathlib, runpy, sys

@atexit.register
def write_thread_names():
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    pathlib.Path("threads" + os.environ["RANK"]).write_text("".join(names))

del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def run_in_two_processes(script_text, *arguments):
    Path("script.py").write_text(script_text)
    environment = os.environ | dict(PYTHONPATH=str(ROOT))
    subprocess.run([*TORCHRUN, "script.py", *arguments], check=True, env=environment, timeout=400)


@requires_cpu
@pytest.mark.usefixtures("one_weight_config")
def test_distributed_run_archives_earlier_run_and_resumes_after_move():
    run_in_two_processes(ARCHIVE_AND_RESUME_SCRIPT)
    assert read_weights("moved") == dict(iter_1=7 / 8, iter_2=15 / 16, iter_3=31 / 32)
    assert read_weights("moved/earlier_1") == dict(iter_1=0.5, iter_2=0.75)


@pytest.mark.usefixtures("run_environment")
def test_distributed_run_stops_gloo_threads_before_exit():
    command = [ROOT / "tools/train.py", "finetune", "--launcher", "pytorch", "--work-dir", "run"]
    options = [*SMALL_RUN_OPTIONS, "train_cfg.max_iters=2"]
    run_in_two_processes(RECORD_THREADS_SCRIPT, *command, "--cfg-options", *options)
    assert torch.load("run/iter_2.pth", weights_only=True)["meta"]["iter"] == 2
    assert "gloo" not in Path("threads0").read_text() + Path("threads1").read_text()
