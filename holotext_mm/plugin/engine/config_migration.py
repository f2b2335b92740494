"""Migration of the complete config that a run saves in its work directory."""

from mmengine.config import Config

from holotext_mm.plugin.engine.config_errors import walk_config_dicts
from holotext_mm.runtime.export_migration import FORMAT_6_RENAMES

# The options that version 0.2.0 renames, by component type.
_RENAMES = FORMAT_6_RENAMES | dict(
    CorePostprocessor=FORMAT_6_RENAMES["CoreGrowth"],
    CoreLoss=dict(turned="rotated_weight"),
    TimmBackbone=dict(in_checkpoint="checkpoint_model_name"),
    ReplayPreprocessor=dict(trim="max_shift", noise="max_noise_std"),
    RandomTextCrop=dict(
        centred="on_text_prob",
        turned="rotation_prob",
        rotations="rotation_steps",
        quartered="rot90_prob",
        tilt="max_tilt",
        stretch="aspect_jitter",
        untouched="no_resample_prob",
    ),
    RandomLook=dict(invert="invert_prob", blur="blur_prob", jpeg="jpeg_prob", veil="haze_prob"),
    RandomScan=dict(share="prob"),
    RenderedScenes=dict(background_sets="background_datasets", photos_per_set="images_per_dataset"),
    WarmupHoldDecayLR=dict(warmup="warmup_ratio", decay="decay_ratio"),
)


def migrate_saved_config(cfg: Config) -> Config:
    """Rename the options of an earlier version in place, if a run saved `cfg`, and return it.

    A saved config is recognized by `work_dir` and `launcher`, which the training tool adds.
    """
    if "work_dir" in cfg and "launcher" in cfg:
        for _, options in list(walk_config_dicts(cfg._cfg_dict)):
            for old_name, new_name in _RENAMES.get(str(options.get("type")), {}).items():
                if old_name in options:
                    options[new_name] = options.pop(old_name)
    return cfg
