"""The detector: backbone, neck and head in torch, then scales, refiner and decoder in NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmocr.models.textdet.detectors import SingleStageTextDetector
from mmocr.models.textdet.detectors.base import BaseTextDetector
from mmocr.registry import MODELS, TASK_UTILS
from mmocr.structures import TextDetDataSample
from torch import Tensor, nn

from holotext_mm.errors import InputError
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.plugin.models.compatibility import adapt_features
from holotext_mm.plugin.models.connection import connect_head, connect_preprocessor
from holotext_mm.plugin.models.maps import Features, TensorMaps
from holotext_mm.plugin.models.postprocessors import MapPostprocessor
from holotext_mm.plugin.models.probing import (
    build_for_features,
    explain_feature_mismatch,
    get_type_name,
    probe_module,
)


@MODELS.register_module()
class HolisticTextDetector(SingleStageTextDetector):
    """A single-stage text detector with multi-scale inference and an optional map refiner.

    It infers the `in_channels` of the neck and the head, so swapping the backbone takes one
    config entry.

    Args:
        backbone: Config of the backbone.
        det_head: Config of the head, with its `module_loss` and `postprocessor`.
        scales: Config of the component that selects the sizes at which the network runs on a test
            image, and fuses the detections. With None, the network runs once at the size that the
            test pipeline produces, as in MMOCR's detectors.
        neck: Config of the neck, or None for no neck.
        refiner: Config of a component that receives the image and the maps, and modifies the maps
            before the postprocessor. It requires `scales`.
        norm_eval: Whether batch norm layers keep their running statistics during training. Use it
            when the batch is so small that its statistics are noisy.
        **kwargs: `data_preprocessor` and `init_cfg`, as in MMOCR's BaseTextDetector.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        det_head: dict[str, Any],
        scales: dict[str, Any] | None = None,
        neck: dict[str, Any] | None = None,
        refiner: dict[str, Any] | None = None,
        norm_eval: bool = False,
        **kwargs: Any,
    ) -> None:
        # Skip SingleStageTextDetector.__init__, which needs `in_channels` in the configs.
        BaseTextDetector.__init__(self, **kwargs)
        self.norm_eval = norm_eval
        self.backbone = MODELS.build(backbone)
        producer, features = self.backbone, probe_module(self.backbone)
        if neck is not None:
            with explain_feature_mismatch(producer, features, neck["type"]):
                self.neck = build_for_features(features, neck, is_head=False)
                producer, features = self.neck, probe_module(self.neck, features)
        with explain_feature_mismatch(producer, features, det_head["type"]):
            self.det_head = build_for_features(features, det_head, is_head=True)
        self.scales = None if scales is None else TASK_UTILS.build(scales)
        self.refiner = None if refiner is None else TASK_UTILS.build(refiner)
        connect_head(producer, adapt_features(self.det_head, features), self.det_head, self.refiner)
        connect_preprocessor(self)
        self._check_scales()

    def _check_scales(self) -> None:
        """Raise InputError if `scales` conflicts with the refiner or the postprocessor."""
        postprocessor = self.det_head.postprocessor
        if self.scales is None:
            if self.refiner is not None:
                raise InputError(
                    f"{get_type_name(self.refiner)} needs model.scales, which passes it the "
                    "image, got model.scales=None"
                )
        elif postprocessor is not None and not isinstance(postprocessor, MapPostprocessor):
            raise InputError(
                f"{get_type_name(self.scales)} needs a postprocessor that reads maps, but "
                f"{get_type_name(postprocessor)} reads the raw output of "
                f"{get_type_name(self.det_head)}. Set model.scales=None"
            )

    @property
    def pipeline(self) -> DetectionPipeline:
        """The scales, decoder and refiner. Call it with an image and `run_network`."""
        if self.scales is None:
            raise InputError("this needs a config with model.scales, got model.scales=None")
        return DetectionPipeline(self.scales, self.det_head.postprocessor.decoder, self.refiner)

    @property
    def normalizes_input(self) -> bool:
        """Whether the data preprocessor has a mean and a std. With `mean=None` it has neither."""
        return getattr(self.data_preprocessor, "mean", None) is not None

    @property
    def takes_rgb(self) -> bool:
        """Whether the data preprocessor converts the pipeline's BGR images to RGB."""
        return getattr(self.data_preprocessor, "_channel_conversion", False)

    def train(self, mode: bool = True) -> "HolisticTextDetector":
        super().train(mode)
        if self.norm_eval:
            for module in self.modules():
                if isinstance(module, nn.modules.batchnorm._BatchNorm):
                    module.eval()
        return self

    def extract_feat(self, inputs: Tensor) -> Features:
        return adapt_features(self.det_head, super().extract_feat(inputs))

    def compute_maps(self, image: Tensor) -> TensorMaps:
        """Normalize an image, run the network and activate its output. ONNX export traces this.

        Args:
            image: (H, W, 3) RGB uint8. H and W are multiples of 32.

        Returns:
            The (h, w) float32 layers of `method.maps.Maps`, by name.
        """
        x = image[None].permute(0, 3, 1, 2).float()
        if not self.takes_rgb:
            x = x.flip(1)
        if self.normalizes_input:
            x = (x - self.data_preprocessor.mean) / self.data_preprocessor.std
        layers = self.det_head.postprocessor.activate(self._forward(x), x.shape[2:])
        return {name: layer[0].float() for name, layer in layers.items()}

    @torch.no_grad()
    def run_network(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Call `compute_maps` with NumPy input and output. This is a `method.maps.Network`."""
        layers = self.compute_maps(torch.tensor(image, device=self.data_preprocessor.device))
        return {name: layer.cpu().numpy() for name, layer in layers.items()}

    def predict(
        self, inputs: Tensor, data_samples: Sequence[TextDetDataSample]
    ) -> Sequence[TextDetDataSample]:
        """Detect text in a preprocessed (N, 3, H, W) batch, and set each `pred_instances`."""
        if self.scales is None:
            for sample in data_samples:  # MMOCR's postprocessors expect a Resize in the pipeline.
                sample.set_metainfo(dict(scale_factor=sample.get("scale_factor", (1, 1))))
            return super().predict(inputs, data_samples)
        # The scales and the refiner work on pixels, so undo the normalization and the padding.
        # Rounding recovers the original values exactly.
        if self.normalizes_input:
            inputs = inputs * self.data_preprocessor.std + self.data_preprocessor.mean
        if not self.takes_rgb:
            inputs = inputs.flip(1)
        images = inputs.round().clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()
        for image, sample in zip(images, data_samples):
            height, width = sample.img_shape
            layout = self.pipeline(np.ascontiguousarray(image[:height, :width]), self.run_network)
            self.det_head.postprocessor.store_predictions(layout, sample)
        return data_samples
