"""Visualizations of training crops and target maps, as the network and the loss receive them."""

from collections.abc import Iterator

import cv2
import numpy as np
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmocr.registry import DATASETS
from mmocr.structures import TextDetDataSample
from torch import Tensor

from holotext_mm.visualization.panels import Panels
from holotext_mm.visualization.stages import GREEN, RED


def _draw_target_map(target: np.ndarray) -> tuple[np.ndarray, str]:
    """Return `target` as a gray RGB image, and a caption with the values of black and white."""
    low, high = min(float(target.min()), 0), max(float(target.max()), 1)
    gray = (255 * (target.astype(np.float32) - low) / (high - low)).astype(np.uint8)
    return cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB), f"{low:.2g} to {high:.2g}"


def draw_crop_panels(inputs: Tensor, sample: TextDetDataSample) -> Panels:
    """Draw a crop, its labels (green, or red if ignored) and each of its target maps.

    Args:
        inputs: The (3, H, W) BGR crop.
        sample: Its packed data sample.

    Returns:
        (H, W, 3) RGB images by title.
    """
    image = np.ascontiguousarray(inputs.numpy()[::-1].transpose(1, 2, 0).clip(0, 255), np.uint8)
    panels = dict(crop=image, labels=image.copy())
    for polygon, is_ignored in zip(sample.gt_instances.polygons, sample.gt_instances.ignored):
        points = np.rint(np.reshape(polygon, (-1, 2))).astype(np.int32)
        cv2.polylines(panels["labels"], [points], True, RED if is_ignored else GREEN)
    for name, target in sample.get("gt_maps", {}).items():
        map_image, value_range = _draw_target_map(target)
        panels[f"{name}, {value_range}"] = cv2.resize(
            map_image, image.shape[1::-1], interpolation=cv2.INTER_NEAREST
        )
    return panels


def sample_training_crops(cfg: Config, crop_count: int, seed: int) -> Iterator[Panels]:
    """Yield the panels of `crop_count` random crops from the training dataset of `cfg`."""
    init_default_scope(cfg.get("default_scope") or "mmocr")
    dataset = DATASETS.build(cfg.train_dataloader.dataset)
    np.random.seed(seed)
    for index in np.resize(np.random.permutation(len(dataset)), crop_count).tolist():
        packed = dataset[index]
        yield draw_crop_panels(packed["inputs"], packed["data_samples"])
