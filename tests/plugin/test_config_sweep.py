"""Every bundled config builds, trains for one step and evaluates."""

import pytest

from holotext_mm.cli.experiment import read_config
from tests.support.config_steps import ROOT, run_environment, train_one_step  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("run_environment")]

SEPARATELY_TESTED_CONFIGS = {"distillation"}
CONFIG_PATHS = sorted(
    path
    for path in [*ROOT.glob("configs/*.py"), *ROOT.glob("configs/[!_]*/[!_]*.py")]
    if path.stem not in SEPARATELY_TESTED_CONFIGS
)


@pytest.mark.parametrize("path", CONFIG_PATHS, ids=lambda path: path.stem)
def test_config_trains_one_step(path):
    train_one_step(read_config(str(path)))


def test_side_output_head_adapts_to_mmocr_backbone_and_neck():
    cfg = read_config("holotext_icdar15")
    cfg.model.backbone = dict(type="mmdet.ResNet", depth=18)
    cfg.model.neck = dict(type="FPNC", lateral_channels=16, out_channels=8)
    assert train_one_step(cfg).det_head.sides[0].in_channels == 32
