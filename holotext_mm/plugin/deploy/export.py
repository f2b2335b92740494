"""ONNX export. The exported model is verified against torch before it is written."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm.data.render import Renderer
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import check_writable, write_atomically
from holotext_mm.method.registry import COMPONENTS
from holotext_mm.plugin.deploy.quantization import fold_normalization, save_quantized_model
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.engine.config_errors import explain_config_errors
from holotext_mm.plugin.models.detector import HolisticTextDetector
from holotext_mm.runtime.export_format import METADATA_KEY, serialize_pipeline
from holotext_mm.runtime.model import ExportedModel

MAX_MAP_ERROR = 5e-3  # Absolute difference between a float export's maps and torch's.
MIN_REGION_IOU = 0.85  # Between the text regions of an int8 export and those of torch.
TRACE_SIZE = (128, 96)  # Of the image that is traced, in pixels.
VERIFICATION_SIZES = ((32, 32), (96, 224), (352, 160))  # Other sizes test the dynamic axes.
# Tracing is torch's only exporter before 2.5, and is no longer the default since 2.9.
TRACING_OPTIONS = dict(dynamo=False) if torch.__version__ >= "2.5" else {}


class _TraceableNetwork(torch.nn.Module):
    """`HolisticTextDetector.compute_maps` as a module that returns a tuple."""

    def __init__(self, detector: HolisticTextDetector) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self.detector.compute_maps(image).values())


def export_onnx(cfg: Config, checkpoint: str, output_path: Path, int8: bool = False) -> float:
    """Export a detector as one ONNX file, which is written only if it agrees with torch.

    Args:
        cfg: A config whose model is a HolisticTextDetector with built-in scales, decoder and
            refiner.
        checkpoint: The path or URL of the weights.
        output_path: The file to write.
        int8: Whether to quantize the backbone and the neck to 8 bits.

    Returns:
        The largest absolute difference from torch in any map, or with `int8`, 1 minus the IoU of
        the text regions.

    Raises:
        InputError: The model cannot be exported, or the export differs too much from torch.
    """
    check_writable(output_path)
    detector = _build_exportable_detector(cfg)
    load_weights(detector, checkpoint)
    onnx_model = _trace_network(fold_normalization(detector) if int8 else detector)
    onnx.helper.set_model_props(onnx_model, {METADATA_KEY: serialize_pipeline(detector.pipeline)})
    save_model = save_quantized_model if int8 else onnx.save
    verify_model = _verify_regions if int8 else _verify_maps
    with write_atomically(output_path) as temporary_path:
        save_model(onnx_model, temporary_path)
        return verify_model(ExportedModel(temporary_path, "cpu", None), detector)


def _build_exportable_detector(cfg: Config) -> HolisticTextDetector:
    init_default_scope("mmocr")
    with explain_config_errors(cfg):
        detector = MODELS.build(cfg.model).eval()
    if not isinstance(detector, HolisticTextDetector):
        raise InputError(
            f"only a HolisticTextDetector can be exported, got model.type={type(detector).__name__}"
        )
    for role, component in vars(detector.pipeline).items():
        if component is not None and type(component) not in COMPONENTS.values():
            raise InputError(
                "`holotext detect` runs only holotext's built-in components, so this config's "
                f"{role} cannot be exported"
            )
    return detector


def _trace_network(detector: HolisticTextDetector) -> onnx.ModelProto:
    """Return the ONNX graph of `detector.compute_maps`, with dynamic height and width."""
    image = _render_scene(TRACE_SIZE)
    output_names = list(detector.run_network(image))
    dynamic_axes = {
        name: {0: f"{name}_height", 1: f"{name}_width"} for name in ("image", *output_names)
    }
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # Tracing warns about every use of a shape. Verification catches those that matter.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _TraceableNetwork(detector).eval(),
            (torch.from_numpy(image),),
            buffer,
            opset_version=17,
            input_names=["image"],
            output_names=output_names,
            dynamic_axes=dynamic_axes,
            **TRACING_OPTIONS,
        )
    return onnx.load_from_string(buffer.getvalue())


def _render_scene(size: tuple[int, int], seed: int = 0) -> np.ndarray:
    return Renderer(size=size, fonts="builtin", kinds=dict(scene=1)).render(seed).image


def _verify_maps(model: ExportedModel, detector: HolisticTextDetector) -> float:
    """Return the largest difference in any map, or raise InputError if it is too large."""
    max_error = 0.0
    for image in map(_render_scene, VERIFICATION_SIZES):
        exported_layers = model.run_network(image)
        for name, layer in detector.run_network(image).items():
            # Unlike `max`, `np.maximum` propagates NaN, which then fails the comparison below.
            max_error = np.maximum(max_error, np.abs(exported_layers[name] - layer).max())
    if not max_error <= MAX_MAP_ERROR:
        raise InputError(
            f"the exported maps differ from torch's by {max_error:.2g}, "
            f"but at most {MAX_MAP_ERROR} is allowed"
        )
    return float(max_error)


def _verify_regions(model: ExportedModel, detector: HolisticTextDetector) -> float:
    """Return 1 minus the IoU of the text regions, or raise InputError if the IoU is too low."""
    images = [_render_scene((352, 256), seed) for seed in range(100, 108)]
    exported_mask, torch_mask = (
        np.stack([run_network(image)["region"] > 0.5 for image in images])
        for run_network in (model.run_network, detector.run_network)
    )
    iou = ((exported_mask & torch_mask).sum() + 1) / ((exported_mask | torch_mask).sum() + 1)
    if iou < MIN_REGION_IOU:
        raise InputError(
            "this network loses too much accuracy in 8 bits: export it without --int8. The IoU of "
            f"its text regions with torch's is {iou:.0%}, but at least {MIN_REGION_IOU:.0%} is "
            "required."
        )
    return float(1 - iou)
