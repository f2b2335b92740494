"""The configs and checkpoints of both papers' models."""

import numpy as np
import pytest
import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm import Detector
from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from holotext_mm.plugin.engine.checkpoints import load_weights
from tests.support.config_steps import ROOT, run_environment, train_one_step  # noqa: F401
from tests.support.shapes import compute_best_ious

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("run_environment")]

CONFIG_PATHS = [*ROOT.glob("configs/holotext_*.py"), *ROOT.glob("configs/suppression_*.py")]
# The toy has another network. The literal configs lack the changes that keep these lines whole.
UNTUNED_CONFIGS = {"holotext_toy", "holotext_literal", "suppression_literal"}


@pytest.mark.parametrize("name", sorted({path.stem for path in CONFIG_PATHS} - UNTUNED_CONFIGS))
def test_paper_checkpoint_detects_sign_with_each_config(name, sign):
    init_default_scope("mmocr")
    options = {"model.scales.longest_sides": 384}
    if name == "suppression_td500":  # Its own bridge of 8 pixels is below this sign's word gaps.
        options["model.det_head.postprocessor.bridge"] = 24
    model = MODELS.build(read_config(name, options).model).eval()
    assert load_weights(model, str(ROOT / f"checkpoints/{name.split('_')[0]}_vgg16.pth")) == []
    image, words = sign
    layout = model.pipeline(image, model.run_network)
    assert len(layout.lines) == 2
    expected_polygons = [polygon for text, polygon in words if text.isalpha()]
    assert min(compute_best_ious(expected_polygons, layout.words)) > 0.5


@pytest.mark.parametrize("name", ["suppression_td500", "suppression_icdar13"])
def test_suppression_config_rejects_region_on_blank_image(name):
    def predict_false_region(image):
        height, width = image.shape[:2]
        region = np.zeros((height, width), np.float32)
        region[height // 3 : height // 2, width // 4 : 3 * width // 4] = 0.95
        return dict(region=region)

    def count_lines(**options):
        pipeline = MODELS.build(read_config(name, options).model).pipeline
        return len(pipeline(np.full((256, 256, 3), 200, np.uint8), predict_false_region).lines)

    init_default_scope("mmocr")
    assert count_lines() == 0
    assert count_lines(**{"model.det_head.postprocessor.bare_regions": True}) > 0


@pytest.mark.parametrize("name", ["holotext_refined_td500", "suppression_td500"])
def test_export_preserves_detection_pipeline(name):
    cfg = read_config(name)
    model = train_one_step(cfg)
    torch.save(model.state_dict(), "model.pth")
    Config(dict(model=cfg.model)).dump("model.py")
    assert main(["export", "model.py", "model.pth"]) == 0
    assert Detector("model.onnx")._model.pipeline == model.pipeline
