"""Training, scoring, visualization and MMOCR's inferencers decode images as detection does."""

from types import SimpleNamespace

import numpy as np
import pytest
from mmengine.registry import init_default_scope
from mmengine.visualization import Visualizer
from PIL import Image

from holotext_mm import InputError, config_path, weights_path
from holotext_mm.cli.experiment import read_config
from holotext_mm.data.splits import read_record_image
from holotext_mm.io.images import read_image
from holotext_mm.plugin.data.images import (
    LoadImageFromFile,
    LoadTrainingImage,
    replace_image_loader,
)
from holotext_mm.plugin.registry import SCOPE
from holotext_mm.scoring.drawing import load_stored_pixels

# isort: split
from mmocr.apis import MMOCRInferencer, TextDetInferencer  # Needs the compatibility patches.
from mmocr.registry import DATASETS, HOOKS, TRANSFORMS


@pytest.fixture(autouse=True)
def mmocr_environment(monkeypatch, data_root):
    monkeypatch.setenv("HOLOTEXT_DATA", str(data_root))
    init_default_scope("mmocr")


@pytest.fixture(params=["transparent.png", "12 bits.png", "写真.gif"])
def image_path(request, tmp_path, sign):
    """An image that OpenCV would decode differently, or not at all."""
    image, _ = sign
    gray = image[..., 0]
    pixels = {
        "transparent.png": np.dstack([0 * image, 235 - gray]),
        "12 bits.png": gray.astype(np.uint16) * 16,
    }.get(request.param, image)
    Image.fromarray(pixels).save(tmp_path / request.param)
    return str(tmp_path / request.param)


def test_all_loaders_match_read_image(image_path, tmp_path):
    expected = read_image(image_path)
    assert np.ptp(expected) > 200
    assert np.array_equal(read_record_image(dict(img_path=image_path)), expected)
    assert np.array_equal(load_stored_pixels(image_path), expected)
    loaders = [
        LoadTrainingImage(cache_gb=1),
        LoadTrainingImage(cache_dir=tmp_path / "cache"),
        replace_image_loader(TRANSFORMS.build(dict(type="LoadImageFromFile"))),
    ]
    for loader in loaders * 2:  # The second call reads from the cache.
        assert np.array_equal(loader(dict(img_path=image_path))["img"][..., ::-1], expected)


@pytest.mark.parametrize("name", ["lite", "holotext_icdar15", "baselines/dbnet_r18"])
def test_datasets_of_bundled_configs_use_plugin_loader(name, image_path):
    dataset = DATASETS.build(read_config(name).test_dataloader.dataset)
    bgr_image = dataset.pipeline.transforms[0](dict(img_path=image_path))["img"]
    assert np.array_equal(bgr_image[..., ::-1], read_image(image_path))


def test_loader_without_plugin_scope_remains_mmocr_loader():
    TRANSFORMS.build(dict(type="LoadImageFromFile", _scope_=SCOPE))
    assert not isinstance(TRANSFORMS.build(dict(type="LoadImageFromFile")), LoadImageFromFile)


def test_plugin_loader_supports_mmocr_options(image_path):
    assert LoadImageFromFile(to_float32=True)(dict(img_path=image_path))["img"].dtype == np.float32
    with pytest.raises(InputError, match=r"min_size \(999 pixels\), got 480x240"):
        LoadImageFromFile(min_size=999)(dict(img_path=image_path))
    with pytest.warns(UserWarning, match="skipped"):
        assert LoadImageFromFile(ignore_empty=True)(dict(img_path=f"{image_path}.missing")) is None


def test_inferencers_detect_crop_and_draw_on_plugin_decoded_image(image_path):
    inferencer = TextDetInferencer(config_path("lite"), weights_path(model="lite"), device="cpu")
    output = inferencer(image_path, return_vis=True, draw_pred=False, progress_bar=False)
    assert len(output["predictions"][0]["polygons"]) == 4
    assert np.array_equal(output["visualization"][0], read_image(image_path))
    [crop_source] = MMOCRInferencer._inputs2ndarrray(
        SimpleNamespace(textdet_inferencer=inferencer), [image_path]
    )
    assert np.array_equal(crop_source[..., ::-1], read_image(image_path))


def test_visualization_hook_draws_on_plugin_decoded_image(image_path, monkeypatch):
    images = []
    visualizer = SimpleNamespace(add_datasample=lambda name, image, *_, **__: images.append(image))
    monkeypatch.setattr(Visualizer, "get_current_instance", lambda: visualizer)
    hook = HOOKS.build(dict(type="VisualizationHook", _scope_=SCOPE, enable=True, interval=2))
    runner = SimpleNamespace(iter=0, visualizer=visualizer)
    for batch_index in 0, 1:
        for callback in hook.after_val_iter, hook.after_test_iter:
            callback(runner, batch_index, None, [SimpleNamespace(img_path=image_path)])
    assert len(images) == 3 and np.array_equal(images[0], read_image(image_path))
