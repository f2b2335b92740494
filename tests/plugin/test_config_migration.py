"""The config that version 0.1.0 saved in a work directory still loads."""

from mmocr.registry import TRANSFORMS

from holotext_mm.cli.experiment import read_config

OLD_OPTIONS = """
model = dict(backbone=dict(type="TimmBackbone", in_checkpoint="resnet18"))
train_pipeline = [dict(type="RandomTextCrop", size=256, centred=0.8, turned=0.1, tilt=15)]
"""


def test_saved_config_gets_current_option_names(tmp_path):
    (tmp_path / "saved.py").write_text(f'{OLD_OPTIONS}work_dir = "run"\nlauncher = "none"\n')
    cfg = read_config(str(tmp_path / "saved.py"))
    assert cfg.model.backbone == dict(type="TimmBackbone", checkpoint_model_name="resnet18")
    crop = TRANSFORMS.build(cfg.train_pipeline[0])
    assert (crop.on_text_prob, crop.rotation_prob, crop.max_tilt) == (0.8, 0.1, 15)


def test_handwritten_config_is_not_migrated(tmp_path):
    (tmp_path / "mine.py").write_text(OLD_OPTIONS)
    assert read_config(str(tmp_path / "mine.py")).model.backbone.in_checkpoint == "resnet18"
