"""The bundled configs in MMOCR's tools and inferencer."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import holotext_mm.plugin  # noqa: F401
from holotext_mm import Detector, config_path, weights_path
from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from holotext_mm.paths import BUNDLED_MODELS
from tests.support.config_steps import run_environment  # noqa: F401
from tests.support.shapes import compute_iou

# isort: split
import mmocr  # Its submodules need the plugin's compatibility patches.
from mmocr.apis import TextDetInferencer
from mmocr.registry import DATASETS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("run_environment")]

MMOCR_TOOLS = Path(mmocr.__file__).parent / ".mim/tools"
EXIF_ROTATE_90_CLOCKWISE = 6


def run_mmocr_tool(monkeypatch, script_path, *arguments):
    monkeypatch.setattr(sys, "argv", [str(script_path), *arguments])
    runpy.run_path(str(script_path), run_name="__main__")


def build_inferencer(name):
    return TextDetInferencer(config_path(name), weights_path(model=name), device="cpu")


def test_mmocr_test_script_evaluates_and_draws_bundled_checkpoint(monkeypatch, capsys):
    arguments = [config_path("lite"), weights_path(model="lite"), "--show-dir", "visualizations"]
    run_mmocr_tool(monkeypatch, MMOCR_TOOLS / "test.py", *arguments)
    assert "icdar/hmean: 1.0000" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["holotext_icdar15", "holotext_toy", "finetune"])
def test_mmocr_browse_dataset_script_draws_training_crops(name, monkeypatch):
    script_path = next(MMOCR_TOOLS.glob("*/browse_dataset.py"))
    run_mmocr_tool(
        monkeypatch, script_path, config_path(name), "--not-show", "-n", "1", "-o", "out"
    )
    (image_path,) = Path("out").iterdir()
    pipeline = read_config(name).train_dataloader.dataset.pipeline
    crop_size = next(step["size"] for step in pipeline if step["type"] == "RandomTextCrop")
    assert Image.open(image_path).size == (crop_size, crop_size)


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_inferencer_matches_bundled_and_new_export(sign, name):
    image, _ = sign
    bundled = [word.polygon for word in Detector(name)(image).words]
    expected = build_inferencer(name)(image[..., ::-1].copy())["predictions"][0]["polygons"]
    assert main(["export", name, weights_path(model=name), "-o", "model.onnx"]) == 0
    exported = [word.polygon for word in Detector("model.onnx")(image).words]
    assert len(bundled) == 4
    for polygons, min_iou in (exported, 0.99), (bundled, 0.9):  # The bundled export is int8.
        assert min(compute_iou(*pair) for pair in zip(polygons, expected, strict=True)) > min_iou


def test_exif_orientation_applies_in_inferencer_but_not_in_dataset(sign):
    image, words = sign
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = EXIF_ROTATE_90_CLOCKWISE
    Image.fromarray(np.rot90(image)).save("rotated.jpg", exif=exif)
    polygons = build_inferencer("lite")("rotated.jpg")["predictions"][0]["polygons"]
    assert compute_iou(polygons[0], words[0][1]) > 0.6
    dataset = DATASETS.build(read_config("lite").test_dataloader.dataset)
    assert dataset.pipeline(dict(img_path="rotated.jpg", instances=[]))["inputs"].shape[1] == 480
