"""Training samples from a real pipeline."""

import numpy as np
from mmengine.dataset import Compose
from mmengine.registry import init_default_scope

import holotext_mm.plugin  # noqa: F401


def build_training_sample(instances, *augmentations, image=None, targets="HolisticTargets"):
    """Return the input tensor and the data sample of a 128x128 image, black by default."""
    init_default_scope("mmocr")
    image = np.zeros((128, 128, 3), np.uint8) if image is None else image
    pipeline = Compose(
        [
            dict(type="LoadTextLabels", with_lines=True),
            *augmentations,
            dict(type=targets),
            dict(type="PackTextTargets"),
        ]
    )
    packed = pipeline(dict(img=image, img_shape=(128, 128), img_path="", instances=instances))
    packed["data_samples"].set_metainfo(dict(batch_input_shape=(128, 128)))
    return packed["inputs"], packed["data_samples"]
