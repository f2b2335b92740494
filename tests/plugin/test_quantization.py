"""Int8 exports."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm import Detector, weights_path
from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from holotext_mm.method.multiscale.tiles import pad_image
from holotext_mm.plugin.deploy import export
from holotext_mm.plugin.deploy.quantization import (
    MAX_WEIGHT_LEVEL,
    fold_normalization,
    round_preserving_sums,
)
from holotext_mm.plugin.engine.checkpoints import load_weights
from tests.support.shapes import compute_best_ious

LITE_CHECKPOINT = weights_path(model="lite")


@pytest.mark.parametrize("shape", [(8, 5, 3, 3), (8, 1, 5, 5), (8, 40, 1, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_rounding_error_is_below_one_step_and_preserves_sums(shape, seed):
    weight = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    step_size = np.abs(weight).max((1, 2, 3), keepdims=True) / MAX_WEIGHT_LEVEL
    levels = round_preserving_sums(weight) / step_size
    assert np.allclose(levels, levels.round(), atol=1e-3)
    assert np.allclose(np.abs(levels).max((1, 2, 3)), MAX_WEIGHT_LEVEL)
    error = levels - weight / step_size
    assert np.abs(error).max() < 1
    assert np.abs(error.sum((2, 3) if shape[2] > 1 else 1)).max() < 0.501


def test_rounding_keeps_all_zero_filter():
    assert not round_preserving_sums(np.zeros((2, 3, 3, 3), np.float32)).any()


def test_fold_normalization_preserves_maps(sign):
    init_default_scope("mmocr")
    detector = MODELS.build(read_config("lite").model).eval()
    load_weights(detector, LITE_CHECKPOINT)
    image = pad_image(sign[0])
    folded_map = fold_normalization(detector).run_network(image)["word"]
    assert np.abs(folded_map - detector.run_network(image)["word"]).max() < 0.05


@pytest.mark.slow
def test_int8_export_is_small_and_detects_words(sign, tmp_path):
    output_path = tmp_path / "model.onnx"
    assert main(["export", "lite", LITE_CHECKPOINT, "-o", str(output_path), "--int8"]) == 0
    # The bundled checkpoint is in float16.
    assert output_path.stat().st_size < 0.7 * Path(LITE_CHECKPOINT).stat().st_size
    image, words = sign
    detections = Detector(output_path)(image).words
    assert min(compute_best_ious([box for _, box in words], detections)) > 0.55


@pytest.mark.slow
def test_inaccurate_int8_export_is_not_written(tmp_path, monkeypatch, capsys):
    def save_with_zeroed_stem(model, path):
        stem_weight = next(
            tensor
            for tensor in model.graph.initializer
            if len(tensor.dims) == 4 and tensor.dims[1] == 3
        )
        stem_weight.raw_data = bytes(len(stem_weight.raw_data))
        onnx.save(model, path)

    monkeypatch.setattr(export, "save_quantized_model", save_with_zeroed_stem)
    output_path = tmp_path / "model.onnx"
    assert main(["export", "lite", LITE_CHECKPOINT, "-o", str(output_path), "--int8"]) == 1
    assert "without --int8" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
