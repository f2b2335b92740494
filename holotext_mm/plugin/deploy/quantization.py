"""Static int8 quantization of an exported backbone and neck.

The head stays in floating point, because its outputs determine the box sizes.
"""

import contextlib
import copy
import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime import quantization

from holotext_mm.data.render import Renderer
from holotext_mm.plugin.deploy.graph_rewrites import rewrite_quantized_graph
from holotext_mm.plugin.models.detector import HolisticTextDetector

# Weights are integers in [-64, 64]. With a wider range, AVX2 overflows when it adds two products
# in 16 bits.
MAX_WEIGHT_LEVEL = 64
# Activations beyond this percentile of a layer are clipped, which makes the step size smaller.
CALIBRATION_PERCENTILE = 99.999
CALIBRATION_IMAGE_COUNT = 24
CALIBRATION_IMAGE_SIZE = (288, 288)


@torch.no_grad()
def fold_normalization(detector: HolisticTextDetector) -> HolisticTextDetector:
    """Return a copy of `detector` with the per-channel normalization in its first convolution.

    The copy subtracts one gray level from all channels, so zero padding equals that gray level. On
    interleaved channels, a per-channel mean and std would take a fifth of the inference time.
    """
    detector = copy.deepcopy(detector)
    if not detector.normalizes_input:
        return detector
    preprocessor = detector.data_preprocessor
    stem = next(
        module for module in detector.backbone.modules() if isinstance(module, torch.nn.Conv2d)
    )
    gray_level = preprocessor.mean.float().mean().round()
    stem.weight /= preprocessor.std
    bias_shift = (stem.weight * (gray_level - preprocessor.mean)).sum((1, 2, 3))
    stem.bias = torch.nn.Parameter(bias_shift if stem.bias is None else stem.bias + bias_shift)
    preprocessor.mean, preprocessor.std = gray_level, torch.ones(())
    return detector


def round_preserving_sums(weight: np.ndarray) -> np.ndarray:
    """Round convolution weights to each filter's quantization grid, preserving each kernel's sum.

    Neighboring inputs are similar, so the rounding errors within a kernel then cancel. For a 1x1
    convolution, the sum over the whole filter is preserved.

    Args:
        weight: (out_channels, in_channels, height, width) weights.

    Returns:
        Weights of the same shape. Each is a multiple of its filter's step size, which is the
        filter's largest magnitude divided by MAX_WEIGHT_LEVEL.
    """
    step_size = np.abs(weight).max((1, 2, 3), keepdims=True) / MAX_WEIGHT_LEVEL + 1e-20
    kernel_area = weight[0, 0].size
    group_size = kernel_area if kernel_area > 1 else weight.shape[1]
    exact_levels = (weight / step_size).reshape(-1, group_size)
    levels = exact_levels.round()
    sum_error = (exact_levels - levels).sum(1, keepdims=True).round()
    # Correct the sum with the weights that were closest to being rounded the other way.
    rank = ((levels - exact_levels) * np.sign(sum_error)).argsort(1).argsort(1)
    levels += np.sign(sum_error) * (rank < np.abs(sum_error))
    return levels.reshape(weight.shape) * step_size


class _RenderedCalibrationData(quantization.CalibrationDataReader):
    """Rendered images, which calibrate as well as training images do and need no dataset."""

    def __init__(self) -> None:
        renderer = Renderer(size=CALIBRATION_IMAGE_SIZE, fonts="builtin")
        self.scenes = map(renderer.render, range(CALIBRATION_IMAGE_COUNT))

    def get_next(self) -> dict[str, np.ndarray] | None:
        scene = next(self.scenes, None)
        return None if scene is None else dict(image=scene.image)


def save_quantized_model(model: onnx.ModelProto, path: Path) -> None:
    """Quantize the backbone and the neck of `model` and write it to `path`. Modifies `model`."""
    nodes = [node for node in model.graph.node if node.name.startswith(("/backbone/", "/neck/"))]
    weight_names = {node.input[1] for node in nodes if node.op_type == "Conv"}
    for tensor in model.graph.initializer:
        if tensor.name in weight_names:
            weight = round_preserving_sums(numpy_helper.to_array(tensor))
            tensor.CopyFrom(numpy_helper.from_array(weight, tensor.name))
    # Mark the model as preprocessed: torch has already folded the batch norms.
    quantization.quant_utils.add_pre_process_metadata(model)
    with contextlib.redirect_stdout(io.StringIO()):
        quantization.quantize_static(
            model,
            path,
            _RenderedCalibrationData(),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            nodes_to_quantize=[node.name for node in nodes],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options=dict(CalibPercentile=CALIBRATION_PERCENTILE),
        )
    quantized_model = onnx.load(path, format="protobuf")
    rewrite_quantized_graph(quantized_model)
    onnx.save(quantized_model, path, format="protobuf")
