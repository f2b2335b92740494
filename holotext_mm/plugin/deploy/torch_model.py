"""A config and a checkpoint, run through torch with the interface of an exported model."""

import contextlib
import functools
import os
import sys
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm.errors import InputError
from holotext_mm.method.maps import Network
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.method.structures import Layout
from holotext_mm.method.validation import check_value_integer, check_value_range
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.engine.config_errors import explain_config_errors
from holotext_mm.plugin.engine.config_files import read_config_file
from holotext_mm.plugin.engine.devices import check_device
from holotext_mm.plugin.evaluation.comparison_detector import ComparisonDetector
from holotext_mm.plugin.models.postprocessors import convert_polygons_to_layout
from holotext_mm.plugin.models.probing import PROBE_SIZE
from holotext_mm.runtime.session import count_usable_cores

# One network run already uses all of torch's threads, and concurrent runs would multiply the
# memory. MMOCR's transforms also depend on a process-wide default scope.
_inference_lock = threading.Lock()


@dataclass
class _TorchSession:
    """A `runtime.loading.ModelSession`. torch has one thread pool, whatever the load."""

    core_count: int

    def track_active_thread(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


@dataclass
class _TestPipeline:
    """Runs a detector without `scales` through its config's test pipeline, as MMOCR does."""

    detector: ComparisonDetector
    min_score: float = 0.0

    def with_min_score(self, min_score: float) -> "_TestPipeline":
        check_value_range("min_score", min_score, high=1)
        return replace(self, min_score=min_score)

    def __call__(self, image: np.ndarray, network: Network) -> Layout:
        size = image.shape[:2]
        results = dict(img=image[..., ::-1].copy(), img_shape=size, ori_shape=size, img_path=None)
        with _inference_lock:
            polygons, scores = self.detector.predict_polygons(results)
        layout = convert_polygons_to_layout(polygons, scores, self.min_score)
        # DetectionPipeline groups the words into lines and clips both to the image.
        return DetectionPipeline(lambda *args: layout, lambda maps: layout)(image, network)


class TorchModel:
    """A `runtime.loading.Model` that runs through torch. It is thread-safe and picklable.

    Args:
        config: A name or path that `read_config_file` accepts.
        checkpoint: The path or URL of the weights.
        device: A torch device name.
        threads: torch's thread count, which is process-wide. None leaves it unchanged.

    Attributes:
        session: The number of cores that the caller may use.
        pipeline: Call it with an image and `run_network`.
        output_names: The names of the maps that the network predicts. Empty for a config without
            `model.scales`, such as MMOCR's own, whose pipeline returns only polygons.

    Raises:
        InputError: An argument is invalid, or the checkpoint does not fit the config.
    """

    def __init__(self, config: str, checkpoint: str, device: str, threads: int | None) -> None:
        check_device("device", device)
        if threads is not None:
            check_value_integer("threads", threads, low=1)
            torch.set_num_threads(threads)
        # The process that unpickles this model may have another working directory.
        paths = (
            os.path.abspath(name) if os.path.isfile(name) else name for name in (config, checkpoint)
        )
        self._init_arguments = *paths, device, threads
        self.session = _TorchSession(threads or count_usable_cores())
        with contextlib.redirect_stdout(sys.stderr):  # stdout is reserved for the JSON lines.
            self._load_detector(read_config_file(config), checkpoint, device)

    def _load_detector(self, cfg: Config, checkpoint: str, device: str) -> None:
        self.pipeline: Any
        self.output_names: list[str] = []
        if not (cfg.get("model") or {}).get("scales"):
            self.pipeline = _TestPipeline(ComparisonDetector(cfg, checkpoint, 0, device))
            return
        init_default_scope("mmocr")
        with explain_config_errors(cfg):
            self._detector = revert_sync_batchnorm(MODELS.build(cfg.model))
        load_weights(self._detector, checkpoint)
        self.pipeline = self._detector.to(device).eval().pipeline
        self.output_names = list(self.run_network(np.zeros((PROBE_SIZE, PROBE_SIZE, 3), np.uint8)))

    def __reduce__(self) -> tuple[Any, ...]:
        # Callers replace `pipeline` to change its thresholds, so it is part of the state.
        return _unpickle_model, self._init_arguments, dict(pipeline=self.pipeline)

    def run_network(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Run the network. This method is a `method.maps.Network`.

        Args:
            image: (H, W, 3) RGB uint8. H and W are multiples of 32.

        Returns:
            The (h, w) float32 layers of `method.maps.Maps`, by name.
        """
        if isinstance(self.pipeline, _TestPipeline):
            raise InputError("this needs a config with model.scales, got model.scales=None")
        with _inference_lock:
            return self._detector.run_network(np.ascontiguousarray(image))


_load_cached_model = functools.lru_cache(2)(TorchModel)


def _unpickle_model(*arguments: Any) -> TorchModel:
    """Share the weights of a cached model, because a process pool pickles it with every task."""
    model = TorchModel.__new__(TorchModel)
    vars(model).update(vars(_load_cached_model(*arguments)))
    return model
