"""`holotext browse`."""

import numpy as np
import pytest
from PIL import Image

from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from holotext_mm.plugin.engine.browsing import sample_training_crops
from tests.support.config_steps import run_environment  # noqa: F401

pytestmark = pytest.mark.usefixtures("run_environment")

SIGN_TEXT_COLOR = (20, 30, 70)


@pytest.mark.parametrize(
    ("name", "expected_maps"),
    [
        ("holotext_icdar15", {"region", "char", "orientation", "valid"}),
        ("finetune", {"region", "char", "word", "line", "word_margin", "theta", "word_weight"}),
    ],
)
def test_panels_show_every_target_map_and_region_covers_ink(name, expected_maps):
    cfg = read_config(name)
    dataset = cfg.train_dataloader.dataset
    crop = dict(type="RandomTextCrop", size=64, on_text_prob=1, rotation_prob=0)
    dataset.pipeline = [
        crop if step["type"] == "RandomTextCrop" else step
        for step in dataset.pipeline
        if step["type"] != "RandomLook"
    ]
    (panels,) = sample_training_crops(cfg, crop_count=1, seed=0)
    panels = {title.split(",")[0]: panel for title, panel in panels.items()}
    assert expected_maps <= panels.keys()
    ink_mask = (panels["crop"] == SIGN_TEXT_COLOR).all(2)
    region_mask = panels["region"][..., 0] > 127
    assert ink_mask.any() and region_mask[ink_mask].mean() > 0.8 and not region_mask.all()


@pytest.mark.parametrize("name", ["holotext_toy", "comparison/db_head", "holotext_union"])
def test_browse_writes_one_image_per_crop(name):
    assert main(["browse", name, "--count", "2", "--out", "out"]) == 0
    first, second = (np.array(Image.open(f"out/crop_{index}.png")) for index in range(2))
    assert first.shape == second.shape and (first != second).any()
