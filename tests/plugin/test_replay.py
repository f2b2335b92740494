"""ReplayPreprocessor and its collate function."""

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from holotext_mm.method.geometry.rasterization import fill_quads
from holotext_mm.plugin.data.collation import stack_crops
from holotext_mm.plugin.data.replay import ReplayPreprocessor
from holotext_mm.plugin.models import kernel_loss
from tests.support.shapes import make_box
from tests.support.tiny_detectors import build_detector
from tests.support.training_samples import build_training_sample

# isort: split
from mmocr.models.textdet import TextDetDataPreprocessor

WORD_HEIGHT = 12
TARGETS_AND_STRIDES = [("HolisticTargets", 1), ("CoreTargets", 2)]


def build_preprocessor(**options):
    np.random.seed(0)
    preprocessor = ReplayPreprocessor(8, capacity=3, max_noise_std=0, **options)
    preprocessor.outputs_stacked_targets = True
    return preprocessor


def build_crop(word_length, targets="HolisticTargets", augmentations=()):
    """Build a packed crop that shows one white word on black."""
    word = make_box(64, 64, word_length, WORD_HEIGHT)
    image = np.dstack([255 * fill_quads(word[None], 1, (128, 128))] * 3).astype(np.uint8)
    instances = [dict(polygon=word.ravel(), ignore=False)]
    inputs, sample = build_training_sample(instances, *augmentations, image=image, targets=targets)
    return dict(inputs=inputs, data_samples=sample)


def measure_word_lengths(batch, stride):
    """Assert that each word is aligned with its region target, and return the word lengths."""
    lengths = []
    for image, region in zip(batch["inputs"], batch["data_samples"]["region"], strict=True):
        ink_mask = (image != image[:, :1, :1]).any(0)
        assert (ink_mask[::stride, ::stride] == region).all()
        lengths.append(ink_mask.sum().item() / WORD_HEIGHT)
    return lengths


@pytest.mark.parametrize(("targets", "stride"), TARGETS_AND_STRIDES)
def test_replay_keeps_targets_aligned_and_evicts_oldest_crops(targets, stride):
    preprocessor = build_preprocessor(replay_on_cpu=True)
    for word_length in (60, 20, 40, 40, 20):
        batch = preprocessor(stack_crops([build_crop(word_length, targets)]), training=True)
    assert batch["inputs"].shape == (8, 3, 96, 96)
    assert set(measure_word_lengths(batch, stride)) <= {20, 40}


@pytest.mark.parametrize(("targets", "stride"), TARGETS_AND_STRIDES)
def test_cpu_default_returns_loader_batch_without_storing_it(targets, stride):
    preprocessor = build_preprocessor()
    crops = [build_crop(word_length, targets) for word_length in (60, 20)]
    batch = preprocessor(stack_crops(crops), training=True)
    assert batch["inputs"].shape == (2, 3, 96, 96)
    assert measure_word_lengths(batch, stride) == [60, 20]
    assert not preprocessor.ring_buffers


@pytest.mark.parametrize(
    ("targets", "stride", "weight_name"),
    [("HolisticTargets", 1, "valid"), ("CoreTargets", 2, "word_weight")],
)
def test_shifted_crops_are_padded_to_size_divisor(targets, stride, weight_name):
    preprocessor = build_preprocessor(max_shift=8, pad_size_divisor=32)
    batch = preprocessor(stack_crops([build_crop(20, targets)]), training=True)
    weight_map = batch["data_samples"][weight_name]
    assert batch["inputs"].shape == (1, 3, 128, 128)
    assert weight_map.shape == (1, 128 // stride, 128 // stride)
    assert weight_map[:, : 120 // stride, : 120 // stride].all()
    assert weight_map.count_nonzero() == (120 // stride) ** 2


def test_replay_buffer_is_reset_when_crop_size_changes():
    preprocessor = build_preprocessor(replay_on_cpu=True)
    preprocessor(stack_crops([build_crop(20)]), training=True)
    small_crop = build_crop(20, augmentations=[dict(type="RandomTextCrop", size=64)])
    assert preprocessor(stack_crops([small_crop]), training=True)["inputs"].shape == (8, 3, 32, 32)


@pytest.mark.parametrize("cause", ["no_target_maps", "different_sizes"])
def test_unstackable_crops_are_preprocessed_as_by_mmocr(cause):
    if cause == "no_target_maps":
        crops = [build_crop(20), build_crop(40)]
        for crop in crops:
            del crop["data_samples"].gt_maps
    else:
        resize = dict(type="Resize", scale=(64, 64))
        crops = [build_crop(20), build_crop(40, augmentations=[resize])]
    batch = build_preprocessor(replay_on_cpu=True)(stack_crops(crops), training=True)
    assert batch["inputs"].shape == (2, 3, 128, 128)
    assert torch.equal(batch["inputs"][0], crops[0]["inputs"].float())
    assert [len(sample.gt_instances) for sample in batch["data_samples"]] == [1, 1]


def test_batch_from_loader_process_restores_samples_for_other_preprocessors():
    crops = [build_crop(20, "CoreTargets"), build_crop(40, "CoreTargets")]
    (batch,) = DataLoader(crops, batch_size=2, num_workers=1, collate_fn=stack_crops)
    assert measure_word_lengths(build_preprocessor()(batch, training=True), 2) == [20, 40]
    samples = TextDetDataPreprocessor()(batch, training=True)["data_samples"]
    for sample, crop in zip(samples, crops, strict=True):
        expected = crop["data_samples"]
        assert np.array_equal(sample.gt_instances.polygons, expected.gt_instances.polygons)
        for name, target in expected.gt_maps.items():
            assert sample.gt_maps[name].dtype == target.dtype
            np.testing.assert_allclose(sample.gt_maps[name], target, atol=1e-2)


@pytest.mark.parametrize("bgr_to_rgb", [True, False])
def test_replay_follows_channel_order_of_config(bgr_to_rgb):
    preprocessor, crop = build_preprocessor(bgr_to_rgb=bgr_to_rgb), build_crop(20)
    preprocessor._augment_colors = torch.Tensor.float
    crop["inputs"][1:] = 0  # A blue word.
    inputs = preprocessor(stack_crops([crop]), training=True)["inputs"]
    assert inputs.sum((0, 2, 3)).argmax() == (2 if bgr_to_rgb else 0)


def test_core_loss_receives_shifted_transcribed_words_on_cpu(monkeypatch):
    # Any shift cuts the second word, which spans the crop.
    words = make_box(64, 48, 40, WORD_HEIGHT), make_box(64, 80, 124, WORD_HEIGHT)
    instances = [dict(polygon=word.ravel(), ignore=False, text="abcd") for word in words]
    inputs, sample = build_training_sample(instances, targets="CoreTargets")
    received_words = []

    def record_words(targets, heatmap, words, stride):
        received_words.extend(word.polygon / stride for word in words)
        targets["char_weight"].ravel()[:] = 0

    monkeypatch.setattr(kernel_loss, "apply_predicted_chars", record_words)
    model = build_detector("CoreHead", "Core", loss="CoreLoss")
    batch = build_preprocessor()(stack_crops([dict(inputs=inputs, data_samples=sample)]), True)
    assert model(**batch, mode="loss")["loss_char"] == 0
    (polygon,) = received_words
    kernel_pixels = batch["data_samples"]["word"][0, : int(polygon[:, 1].max())].nonzero()
    assert polygon.mean(0) == pytest.approx(kernel_pixels.float().mean(0).flip(0) + 0.5, abs=1)
