"""Patch that makes MMOCR's inferencers crop and draw the same pixels that the detector received.

The inferencers read each file a second time with mmcv, whose decoding can differ from that of
`plugin.data.images.LoadImageFromFile`.
"""

from typing import Any

from mmocr.apis import MMOCRInferencer
from mmocr.apis.inferencers.base_mmocr_inferencer import BaseMMOCRInferencer

_original_inputs_to_arrays = MMOCRInferencer._inputs2ndarrray
_original_visualize = BaseMMOCRInferencer.visualize


def _read_with_detector_loader(inferencer: Any, inputs: list[Any]) -> list[Any]:
    """Replace each path in `inputs` with BGR pixels, if the detector's pipeline has our loader."""
    pipeline = getattr(getattr(inferencer, "textdet_inferencer", inferencer), "pipeline", None)
    for step in pipeline.transforms if pipeline else []:
        loader = getattr(step, "from_file", None)
        if read_bgr_image := getattr(loader, "read_bgr_image", None):
            return [read_bgr_image(item) if isinstance(item, str) else item for item in inputs]
    return inputs


def _convert_inputs_to_arrays(self: Any, inputs: list[Any]) -> list[Any]:
    return _original_inputs_to_arrays(self, _read_with_detector_loader(self, inputs))


def _visualize_predictions(
    self: Any, inputs: list[Any], preds: Any, *args: Any, **kwargs: Any
) -> Any:
    may_draw = args or any(kwargs.get(name) for name in ("show", "save_vis", "return_vis"))
    if may_draw:
        inputs = _read_with_detector_loader(self, inputs)
    return _original_visualize(self, inputs, preds, *args, **kwargs)


MMOCRInferencer._inputs2ndarrray = _convert_inputs_to_arrays
BaseMMOCRInferencer.visualize = _visualize_predictions
