"""The installed plugin with torch 2.0 and NumPy 1.

tools/check_old_stack.sh runs this file without the repository on `sys.path`, so it must not
import tests.support.
"""

import os
import sys
from importlib import metadata
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
import torch
from mmengine import Config, MessageHub
from mmengine.runner.checkpoint import _load_checkpoint, get_torchvision_models

import holotext_mm.plugin
from holotext_mm import Detector, weights_path
from holotext_mm.cli import main
from holotext_mm.plugin.compat.checkpoint_loader import load_checkpoint


class CodeExecutionProbe:
    """Creates the directory `executed` if it is unpickled."""

    def __reduce__(self):
        return os.mkdir, ("executed",)


@pytest.fixture(autouse=True)
def run_environment(tmp_path, monkeypatch, data_root):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOLOTEXT_DATA", str(data_root))
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))


def build_mmengine_checkpoint(state_dict, config_text=""):
    """Build a checkpoint as mmengine does: with log history, NumPy scalars and config text."""
    message_hub = MessageHub("mmengine_run")
    message_hub.update_scalar("train/loss", 0.5)
    meta = dict(seed=np.int64(7), cfg=config_text)
    return dict(meta=meta, state_dict=state_dict, message_hub=message_hub.state_dict())


def compute_iou(first_polygon, second_polygon):
    first, second = (
        shapely.Polygon(np.reshape(polygon, (-1, 2))) for polygon in (first_polygon, second_polygon)
    )
    return first.intersection(second).area / first.union(second).area


def test_installation_keeps_existing_package_versions():
    assert holotext_mm.plugin.__file__.startswith(sys.prefix)  # Not the repository's copy.
    requirements = Path(sys.prefix, "before.txt").read_text().split()
    versions = dict(requirement.split("==") for requirement in requirements)
    changed = {name.lower() for name in versions if metadata.version(name) != versions[name]}
    assert changed == {"pillow"}  # It was older than setup.py allows.
    assert (torch.__version__[:3], np.__version__[0], cv2.__version__) == ("2.0", "1", "4.8.1")
    assert torch.from_numpy(np.ones(2)).numpy().tolist() == [1, 1]


def test_mmengine_loader_is_unchanged_after_holotext_command():
    assert main(["train", "finetune", "--cfg-options", "load_from=absent.pth"]) == 1
    checkpoint = build_mmengine_checkpoint({}, "model = dict(type='DBNet')")
    torch.save(checkpoint | dict(custom=Path("any/object")), "mmengine.pth")
    loaded = _load_checkpoint("mmengine.pth")
    assert loaded["custom"] == Path("any/object")
    assert Config.fromstring(loaded["meta"]["cfg"], ".py").model.type == "DBNet"
    assert loaded["message_hub"]["log_scalars"]["train/loss"].current() == 0.5


def test_both_loaders_read_torchvision_weights():
    cache_path = Path("hub/checkpoints", Path(get_torchvision_models()["resnet18"]).name)
    cache_path.parent.mkdir(parents=True)
    state_dict = {"fc.bias": torch.nn.Parameter(torch.ones(2))}
    torch.save(state_dict, cache_path, _use_new_zipfile_serialization=False)
    for loader in (_load_checkpoint, load_checkpoint):
        assert loader("torchvision://resnet18")["fc.bias"].tolist() == [1, 1]


def test_finetune_config_trains_resumes_tests_exports_and_detects(sign):
    options = ["train_dataloader.batch_size=2", "optim_wrapper.optimizer.lr=1e-6"]
    for max_iters, flag in ((1, "--amp"), (2, "--resume")):
        length_option = f"train_cfg.max_iters={max_iters}"
        assert main(["train", "finetune", flag, "--cfg-options", length_option, *options]) == 0
    checkpoint_path = "work_dirs/finetune/iter_2.pth"
    assert torch.load(checkpoint_path)["optimizer"]["state"].popitem()[1]["step"] == 2
    assert main(["test", "finetune", checkpoint_path]) == 0
    assert main(["export", "finetune", checkpoint_path, "-o", "model.onnx", "--int8"]) == 0
    image, words = sign
    detections = Detector("model.onnx")(image).words
    for _, polygon in words:
        assert max(compute_iou(polygon, detection.polygon) for detection in detections) > 0.5


def test_vgg16_config_trains_and_exports():
    options = [
        "model.backbone.pretrained=False",
        "model.data_preprocessor.max_shift=0",
        "train_dataloader.dataset.pipeline.2.size=64",
        "train_dataloader.batch_size=1",
        "train_cfg.max_iters=1",
        "train_cfg.val_begin=2",
    ]
    assert main(["train", "holotext_icdar15", "--work-dir", "run", "--cfg-options", *options]) == 0
    assert main(["export", "holotext_icdar15", "run/iter_1.pth"]) == 0


def test_test_command_reads_mmengine_checkpoint():
    state_dict = torch.load(weights_path(model="lite"))["state_dict"]
    torch.save(build_mmengine_checkpoint(state_dict), "mmengine.pth")
    command = ["test", "finetune", "mmengine.pth", "--cfg-options", "experiment_name=mmengine_run"]
    assert main(command) == 0
    assert MessageHub.get_current_instance().get_scalar("test/icdar/hmean").current() > 0.7


@pytest.mark.parametrize(
    "command",
    [
        "train finetune --cfg-options load_from=unsafe.pth",
        "train finetune --resume --cfg-options load_from=unsafe.pth",
        "train baselines/dbnet_r18 --cfg-options model.backbone.init_cfg.checkpoint=unsafe.pth",
        "test finetune unsafe.pth",
        "export finetune unsafe.pth",
        "compare lite unsafe.pth",
    ],
)
def test_commands_do_not_execute_code_from_checkpoint(command, capsys):
    torch.save(dict(state_dict={}, meta=CodeExecutionProbe()), "unsafe.pth")
    assert main(command.split()) == 1
    assert "could run code" in capsys.readouterr().err
    assert not Path("executed").exists()
