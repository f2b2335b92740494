"""Checkpoints from before CoreHead had a direction layer still export and detect text."""

import json
from pathlib import Path

import pytest
import torch

from holotext_mm import Detector, weights_path
from holotext_mm.cli import main
from holotext_mm.plugin.compat.checkpoint_loader import load_checkpoint
from tests.support.shapes import compute_best_ious

# The name and weight shape of every layer of the lite.pth of commit 92f4c2c.
LAYERS_PATH = Path(__file__).parents[1] / "fixtures/lite_checkpoint_layers.json"


def write_old_checkpoint(path):
    """Write the bundled weights of exactly the layers that the old checkpoint has."""
    weight_shapes = json.loads(LAYERS_PATH.read_text())
    assert "det_head.direction" not in weight_shapes
    state_dict = {
        key: tensor
        for key, tensor in load_checkpoint(weights_path(model="lite"))["state_dict"].items()
        if key.rpartition(".")[0] in weight_shapes
    }
    for layer_name, shape in weight_shapes.items():
        assert list(state_dict[f"{layer_name}.weight"].shape) == shape
    torch.save(dict(state_dict=state_dict), path)


@pytest.mark.slow
@pytest.mark.parametrize("config", ["lite", "finetune"])
def test_old_checkpoint_exports_and_detects_words(config, sign, tmp_path):
    write_old_checkpoint(tmp_path / "old.pth")
    assert main(["export", config, str(tmp_path / "old.pth")]) == 0
    image, words = sign
    result = Detector(tmp_path / "old.onnx")(image)
    assert (len(result.words), len(result.lines)) == (4, 2)
    assert min(compute_best_ious([box for _, box in words], result.words)) > 0.5
    assert all(word.chars and abs(word.angle) < 10 for word in result.words)
