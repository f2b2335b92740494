"""A wrapper that runs any MMOCR text detector on an image file and times it."""

import time
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS, TRANSFORMS

from holotext_mm.errors import InputError
from holotext_mm.plugin.data.datasets import find_pipeline_config
from holotext_mm.plugin.data.images import replace_image_loader
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.models.postprocessors import LayoutPostprocessor


class Prediction(NamedTuple):
    """A detector's output for one image."""

    polygons: list[np.ndarray]  # Each (P, 2), in pixels of the original image.
    seconds: float  # From the decoded image to the polygons.


class ComparisonDetector:
    """The model and test pipeline of a config. Its datasets and metrics are never built.

    Args:
        cfg: The config of an MMOCR text detector.
        checkpoint: Path or URL of its weights.
        score_thr: Detections with a lower score are dropped.
        device: A PyTorch device name.

    Attributes:
        unexpected_keys: Names of the checkpoint's tensors that the model does not use.
    """

    def __init__(self, cfg: Config, checkpoint: str, score_thr: float, device: str) -> None:
        if "model" not in cfg:
            raise InputError("the config has no model")
        self.score_thr = score_thr
        self.scope = cfg.get("default_scope") or "mmocr"
        init_default_scope(self.scope)
        loader_config, *transform_configs = _find_test_pipeline(cfg)
        try:
            self.image_loader = replace_image_loader(TRANSFORMS.build(loader_config))
            # The images have no labels here, and FixInvalidPolygon would discard them for that.
            self.pipeline = Compose(
                [step for step in transform_configs if step["type"] != "FixInvalidPolygon"]
            )
            self.model = revert_sync_batchnorm(MODELS.build(cfg.model))
        except (KeyError, TypeError, ImportError) as error:
            raise InputError(f"the config cannot be built: {error}") from error
        self.unexpected_keys = load_weights(self.model, checkpoint)
        self.model.to(device).eval()

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.model.parameters())

    @property
    def weight_bytes(self) -> int:
        """The size of the state dict. A checkpoint file may also contain optimizer state."""
        tensors = self.model.state_dict().values()
        return sum(tensor.numel() * tensor.element_size() for tensor in tensors)

    def set_level(self, level: str) -> None:
        """Predict "word" or "line" instances, if the postprocessor offers both."""
        postprocessor = getattr(getattr(self.model, "det_head", None), "postprocessor", None)
        if isinstance(postprocessor, LayoutPostprocessor):
            postprocessor.level = level

    @torch.no_grad()
    def predict_polygons(self, results: dict[str, Any]) -> tuple[list[np.ndarray], list[float]]:
        """Return all (P, 2) polygons and their scores, for the output of an image loader."""
        init_default_scope(self.scope)
        packed = self.pipeline(results | dict(instances=[]))
        (sample,) = self.model.test_step(pseudo_collate([packed]))
        instances = sample.get("pred_instances")
        if instances is None or "polygons" not in instances:
            raise InputError("not a text detector: it predicts no polygons")
        polygons = [np.asarray(polygon, float).reshape(-1, 2) for polygon in instances.polygons]
        return polygons, list(map(float, instances.scores))

    def __call__(self, image_path: str) -> Prediction:
        results = self.image_loader(dict(img_path=image_path, instances=[]))
        start_time = time.perf_counter()
        # Reading the scores synchronizes with the GPU, so the timing includes its work.
        detections = zip(*self.predict_polygons(results), strict=True)
        polygons = [polygon for polygon, score in detections if score >= self.score_thr]
        return Prediction(polygons, time.perf_counter() - start_time)


def _find_test_pipeline(cfg: Config) -> list[dict[str, Any]]:
    dataset_config = (cfg.get("test_dataloader") or {}).get("dataset")
    pipeline = find_pipeline_config(dataset_config) or cfg.get("test_pipeline")
    first_type = pipeline[0]["type"] if pipeline else None
    if not str(first_type).endswith("LoadImageFromFile"):
        raise InputError(
            f"the config needs a test pipeline that starts with LoadImageFromFile, got {first_type}"
        )
    return pipeline
