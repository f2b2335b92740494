"""tools/ship.py."""

import runpy
from pathlib import Path

import pytest
import torch

from holotext_mm import InputError, weights_path

SCRIPT_PATH = str(Path(__file__).parents[2] / "tools/ship.py")
LITE_CHECKPOINT = weights_path("pth", "lite")
average_checkpoints = runpy.run_path(SCRIPT_PATH)["average_checkpoints"]


def test_average_checkpoints_averages_floats_and_keeps_last_counters(tmp_path):
    state_dict = torch.load(LITE_CHECKPOINT)["state_dict"]
    torch.save({name: 3 * tensor for name, tensor in state_dict.items()}, tmp_path / "tripled.pth")
    averaged = average_checkpoints("lite", [LITE_CHECKPOINT, str(tmp_path / "tripled.pth")])
    for name, tensor in state_dict.items():
        expected = tensor * (2 if tensor.is_floating_point() else 3)
        torch.testing.assert_close(averaged[name].to(tensor.dtype), expected)


def test_out_option_leaves_bundled_weights_unchanged(tmp_path, monkeypatch):
    bundled_paths = [Path(weights_path(file_format, "lite")) for file_format in ("pth", "onnx")]
    modification_times = [path.stat().st_mtime_ns for path in bundled_paths]
    output_path = tmp_path / "mean.pth"
    monkeypatch.setattr("sys.argv", [SCRIPT_PATH, LITE_CHECKPOINT, "--out", str(output_path)])
    runpy.run_path(SCRIPT_PATH, run_name="__main__")
    assert [path.stat().st_mtime_ns for path in bundled_paths] == modification_times
    actual, expected = (torch.load(path)["state_dict"] for path in (output_path, LITE_CHECKPOINT))
    torch.testing.assert_close(actual, expected)


def test_checkpoint_names_its_training_config(tmp_path, monkeypatch):
    output_path = tmp_path / "named.pth"
    options = ["--train-config", "configs/lite.py", "--out", str(output_path)]
    monkeypatch.setattr("sys.argv", [SCRIPT_PATH, LITE_CHECKPOINT, *options])
    runpy.run_path(SCRIPT_PATH, run_name="__main__")
    assert torch.load(output_path)["meta"] == dict(train_config="configs/lite.py")


def test_average_checkpoints_rejects_weights_of_another_config():
    with pytest.raises(InputError, match="does not fit"):
        average_checkpoints("holotext_union", [LITE_CHECKPOINT])
