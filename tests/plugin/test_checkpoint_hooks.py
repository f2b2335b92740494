"""SafeCheckpointHook and the work directory: no run loses a checkpoint of an earlier one."""

import os
import shutil
from pathlib import Path

import pytest
import torch
from mmengine.runner import Runner

from holotext_mm.cli.experiment import read_config
from tests.support.training_runs import (
    CHECKPOINT_HOOK,
    call_after_each_step,
    limit_file_size,
    one_weight_config,  # noqa: F401
    read_weights,
    run_training,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_weight_config")]

SAVE_BEST = (f"{CHECKPOINT_HOOK}.save_best=model/weight", f"{CHECKPOINT_HOOK}.rule=greater")


def read_last_checkpoint(work_dir):
    return os.path.relpath(Path(work_dir, "last_checkpoint").read_text())


@pytest.mark.parametrize(
    "options", [(), (f"{CHECKPOINT_HOOK}.type=CheckpointHook",)], ids=["holotext", "mmengine"]
)
def test_new_run_archives_earlier_checkpoints(options):
    for target in (1, 2, 4):
        assert run_training(f"model.target={target}", *options) == 0
    assert read_weights("run") == dict(iter_1=2, iter_2=3)
    assert read_weights("run/earlier_1") == dict(iter_1=0.5, iter_2=0.75)
    assert read_weights("run/earlier_2") == dict(iter_1=1, iter_2=1.5)
    assert read_last_checkpoint("run") == "run/iter_2.pth"
    assert read_last_checkpoint("run/earlier_1") == "run/earlier_1/iter_2.pth"
    assert run_training(flags="--resume", work_dir="run/earlier_1", max_iters=3) == 0
    assert read_weights("run/earlier_1")["iter_3"] == 0.875


def test_load_from_accepts_checkpoint_that_run_archives():
    run_training(*SAVE_BEST)
    first_weights = read_weights("run")
    assert run_training("load_from=run/iter_2.pth", max_iters=1) == 0
    assert read_weights("run") == dict(iter_1=0.875)
    assert read_weights("run/earlier_1") == first_weights
    assert "best_model_weight_iter_2" in first_weights


def test_resume_from_older_checkpoint_archives_later_ones():
    run_training(max_iters=3)
    assert run_training("resume=True", "load_from=run/iter_1.pth", "model.target=1.5") == 0
    assert read_weights("run") == dict(iter_1=0.5, iter_2=1)
    assert read_weights("run/earlier_1") == dict(iter_2=0.75, iter_3=0.875)


def test_run_that_fails_to_start_archives_nothing():
    run_training()
    assert run_training("load_from=absent.pth") == 1
    assert read_weights("run") == dict(iter_1=0.5, iter_2=0.75)
    assert read_last_checkpoint("run") == "run/iter_2.pth"


def test_checkpoints_in_out_dir_are_archived_and_resumed():
    out_dir = f"{CHECKPOINT_HOOK}.out_dir=store"
    for target in (1, 2):
        run_training(out_dir, f"model.target={target}")
    assert run_training(out_dir, "model.target=2", flags="--resume", max_iters=3) == 0
    assert read_weights("store/run") == dict(iter_1=1, iter_2=1.5, iter_3=1.75)
    assert read_weights("store/run/earlier_1") == dict(iter_1=0.5, iter_2=0.75)


def test_concurrent_run_in_same_work_directory_is_rejected(monkeypatch, capsys):
    events = []

    def start_second_run():
        if not events:
            events.append("started")
            events.append(run_training("model.target=8"))

    call_after_each_step(monkeypatch, start_second_run)
    # A forked data loader worker must not release the lock.
    assert run_training("train_dataloader.num_workers=1") == 0
    assert events == ["started", 1]
    assert "another run is training" in capsys.readouterr().err
    assert read_weights("run") == dict(iter_1=0.5, iter_2=0.75)


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_relocated_work_directory_resumes_without_modifying_original(relocate):
    options = (*SAVE_BEST, f"{CHECKPOINT_HOOK}.max_keep_ckpts=2")
    run_training(*options)
    relocate("run", "moved")
    original_weights = read_weights("run")
    assert run_training(*options, flags="--resume", work_dir="moved", max_iters=3) == 0
    assert read_weights("moved") == dict(iter_2=0.75, iter_3=0.875, best_model_weight_iter_3=0.875)
    assert read_weights("run") == original_weights
    assert read_last_checkpoint("moved") == "moved/iter_3.pth"


def test_mmengine_runner_resumes_moved_work_directory():
    run_training()
    shutil.move("run", "moved")
    options = {"work_dir": "moved", "resume": True, "train_cfg.max_iters": 3}
    model = Runner.from_cfg(read_config("one_weight.py", options)).train()
    assert model.weight.item() == 0.875


@pytest.mark.parametrize("group_options", [(), ("optim_wrapper.paramwise_cfg.bias_lr_mult=1",)])
def test_resume_keeps_momentum_after_parameter_is_added(group_options):
    options = ("optim_wrapper.optimizer.momentum=0.5", *group_options)
    run_training(*options, work_dir="uninterrupted", max_iters=3)
    run_training(*options)
    assert run_training(*options, "model.type=ExtendedModel", flags="--resume", max_iters=3) == 0
    assert read_weights("run") == read_weights("uninterrupted")


def test_resume_rejects_checkpoint_of_different_network(capsys):
    run_training()
    checkpoint = torch.load("run/iter_2.pth")
    torch.save(checkpoint | dict(state_dict=dict(other=torch.ones(1))), "run/iter_2.pth")
    assert run_training(flags="--resume", max_iters=3) == 1
    assert "does not fit" in capsys.readouterr().err


def test_stored_best_ckpt_path_cannot_delete_other_files():
    run_training(*SAVE_BEST)
    Path("run/notes").mkdir()
    checkpoint = torch.load("run/iter_2.pth", weights_only=True)
    checkpoint["message_hub"]["runtime_info"]["best_ckpt"] = "run/notes"
    torch.save(checkpoint, "run/iter_2.pth")
    assert run_training(*SAVE_BEST, flags="--resume", max_iters=3) == 0
    assert Path("run/notes").is_dir()


def test_failed_save_keeps_last_checkpoint_and_leaves_no_partial_file(monkeypatch, capsys):
    keep_one = f"{CHECKPOINT_HOOK}.max_keep_ckpts=1"
    run_training(keep_one)
    save_checkpoint = Runner.save_checkpoint

    def save_to_full_disk(*args, **kwargs):
        with limit_file_size(1000):
            save_checkpoint(*args, **kwargs)

    monkeypatch.setattr(Runner, "save_checkpoint", save_to_full_disk)
    assert run_training(keep_one, flags="--resume", max_iters=3) == 1
    assert "iter_3.pth: File too large" in capsys.readouterr().err
    assert read_weights("run") == dict(iter_2=0.75)
    assert read_last_checkpoint("run") == "run/iter_2.pth"
