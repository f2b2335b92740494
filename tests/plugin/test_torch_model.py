"""`from_checkpoint`, which runs a config and a checkpoint through torch."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.config import Config

from holotext_mm import Detector, Reader, Redactor, weights_path
from holotext_mm.cli.experiment import read_config
from holotext_mm.errors import InputError
from holotext_mm.plugin.deploy.export import export_onnx
from holotext_mm.runtime.model import ExportedModel
from tests.support.shapes import compute_iou
from tests.support.signs import draw_sign
from tests.support.tiny_detectors import build_detector, make_model_config, predict_instances

CHECKPOINT_DIRECTORY = Path(__file__).parents[2] / "checkpoints"
LITE = "lite", weights_path("pth", "lite")
SIGN, SIGN_WORDS = draw_sign([(14, 30, "OPEN DAILY")], (224, 96), em=28)


def assert_words_match_sign(result):
    for word, (_, polygon) in zip(result.words, SIGN_WORDS, strict=True):
        assert compute_iou(word.polygon, np.reshape(polygon, (-1, 2))) > 0.5


def test_checkpoint_detects_words_and_keeps_min_score_when_pickled(capsys):
    assert_words_match_sign(Detector.from_checkpoint(*LITE)(SIGN))
    strict_detector = Detector.from_checkpoint(*LITE, min_score=1)
    assert not pickle.loads(pickle.dumps(strict_detector))(SIGN).words
    assert capsys.readouterr().out == ""


def test_reader_and_redactor_load_checkpoints():
    reader = Reader.from_checkpoint(*LITE, recogniser=lambda crops: ["word"] * len(crops))
    assert reader(SIGN).text == "word word"
    mask = Redactor.from_checkpoint(*LITE).mask(SIGN)
    for _, polygon in SIGN_WORDS:
        x, y = np.reshape(polygon, (-1, 2)).mean(0).astype(int)
        assert mask[y, x]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "checkpoint"),
    [("holotext_icdar15", "holotext_vgg16.pth"), ("suppression_icdar13", "suppression_vgg16.pth")],
)
def test_paper_checkpoint_detects_line_with_config_file(config, checkpoint, tmp_path):
    config_file = tmp_path / "small.py"
    config_file.write_text(
        f"_base_ = {read_config(config).filename!r}\nmodel = dict(scales=dict(longest_sides=[224]))"
    )
    (line,) = Detector.from_checkpoint(config_file, CHECKPOINT_DIRECTORY / checkpoint)(SIGN).lines
    points = np.reshape([polygon for _, polygon in SIGN_WORDS], (-1, 2))
    assert line.polygon.mean(0) == pytest.approx(points.mean(0), abs=10)


def test_detector_without_scales_runs_its_test_pipeline(tmp_path, monkeypatch):
    def predict_ink(self, inputs, samples):
        return self.det_head.postprocessor((inputs[:, 2] < 0.5).float(), samples)  # Red is last.

    monkeypatch.chdir(tmp_path)
    model_config = make_model_config("DBHead", "DB", "DBNet")
    model_config["det_head"]["postprocessor"].update(unclip_ratio=0.1, text_repr_type="quad")
    steps = [dict(type="LoadImageFromFile"), dict(type="Resize", scale=(64, 32))]
    steps += [dict(type="PackTextDetInputs", meta_keys=("ori_shape", "scale_factor"))]
    Path("dbnet.py").write_text(f"model = {model_config}\ntest_pipeline = {steps}")
    model = build_detector("DBHead", "DB", "DBNet")
    torch.save(model.state_dict(), "dbnet.pth")
    monkeypatch.setattr(type(model), "predict", predict_ink)
    image = np.full((64, 128, 3), 255, np.uint8)
    image[16:40, 20:100, 0] = 0

    (word,) = Detector.from_checkpoint("dbnet.py", "dbnet.pth")(image).words
    assert compute_iou(word.polygon, np.array([[20, 16], [100, 16], [100, 40], [20, 40]])) > 0.8
    with pytest.raises(InputError, match=r"model\.scales"):
        Redactor.from_checkpoint("dbnet.py", "dbnet.pth")(image)


@pytest.mark.parametrize("bgr_to_rgb", [True, False])
def test_scales_and_export_follow_channel_order_of_preprocessor(bgr_to_rgb, tmp_path):
    preprocessor = dict(
        type="TextDetDataPreprocessor", mean=[10, 90, 200], std=[2, 3, 4], bgr_to_rgb=bgr_to_rgb
    )
    options = dict(
        data_preprocessor=preprocessor, scales=dict(type="FixedScales", longest_sides=64)
    )
    model = build_detector("CoreHead", "Core", **options)
    rgb_image = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    bgr_tensor = torch.from_numpy(rgb_image).flip(2).permute(2, 0, 1)
    training_inputs = model.data_preprocessor(dict(inputs=[bgr_tensor]))["inputs"]
    expected = model.det_head.activate(model(training_inputs, mode="tensor"), (64, 64))["region"]

    torch.save(model.state_dict(), tmp_path / "model.pth")
    cfg = Config(dict(model=make_model_config("CoreHead", "Core", **options)))
    export_onnx(cfg, str(tmp_path / "model.pth"), tmp_path / "model.onnx")
    region = ExportedModel(tmp_path / "model.onnx", "cpu", 1).run_network(rgb_image)["region"]
    assert region == pytest.approx(expected[0].detach().numpy(), abs=1e-4)

    received_images, run_network = [], model.run_network
    model.run_network = lambda image: received_images.append(image) or run_network(image)
    predict_instances(model, bgr_tensor)
    assert np.array_equal(received_images[0][:64, :64], rgb_image)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("absent", LITE[1]), {}, "no config 'absent'"),
        (LITE[::-1], {}, r"config must be a \.py"),
        (("mmocr::textdet/absent.py", LITE[1]), {}, r"no config file absent\.py"),
        (("base", LITE[1]), {}, "does not fit this config"),
        (LITE, dict(device="abacus"), "device 'abacus' is not available"),
        (LITE, dict(threads=0), "threads must be an integer >= 1, got 0"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, options, message):
    with pytest.raises(InputError, match=message):
        Detector.from_checkpoint(*arguments, **options)


def test_missing_torch_is_reported_with_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "holotext_mm.plugin.deploy.torch_model", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'needs torch.*pip install "\.\[train\]"'):
        Detector.from_checkpoint(*LITE)
