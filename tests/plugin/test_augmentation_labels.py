"""Character boxes stay aligned with the image through every geometric augmentation."""

import numpy as np
import pytest

from holotext_mm.method.geometry.rasterization import fill_quads, find_components
from tests.support.shapes import make_box
from tests.support.training_samples import build_training_sample

WORD = make_box(64, 64, 72, 20)
CHARS = np.array([make_box(x, 64, width, 20) for x, width in ((34, 12), (58, 36), (88, 24))])


@pytest.mark.parametrize(
    "augmentation",
    [
        dict(type="RandomTextCrop", size=128, longest_side=110, on_text_prob=1),
        dict(type="RandomTextCrop", size=128, longest_side=70, on_text_prob=1),
        dict(type="RandomTextCrop", size=128, longest_side=110, on_text_prob=1, shear=0.1),
        dict(type="RandomRotate", max_angle=80, use_canvas=True),
        dict(type="RandomFlip", prob=1.0),
        dict(type="Resize", scale=(200, 100)),
        dict(type="TextDetRandomCrop", target_size=(110, 110)),
    ],
    ids=lambda augmentation: augmentation["type"],
)
def test_char_target_matches_augmented_image(augmentation):
    half_size_chars = (CHARS + CHARS.mean(1, keepdims=True)) / 2
    image = np.zeros((128, 128, 3), np.uint8)
    image[..., 0] = 255 * fill_quads(half_size_chars, 1, (128, 128))
    instance = dict(polygon=WORD.ravel(), ignore=False, char_polygons=CHARS.reshape(3, 8).tolist())
    for seed in range(4):
        np.random.seed(seed)
        inputs, sample = build_training_sample([instance], augmentation, image=image)
        ink_mask, target_mask = inputs[0].numpy() > 127, sample.gt_maps["char"] > 0
        assert (ink_mask & target_mask).sum() / (ink_mask | target_mask).sum() > 0.65
        assert find_components(target_mask)[0].max() == 2
        assert len(sample.gt_instances) == 1
