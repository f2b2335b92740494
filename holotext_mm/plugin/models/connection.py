"""Connecting a head to its features, and a postprocessor to its head.

Importing this module also enables our heads and postprocessors in MMOCR's detectors.
"""

from collections.abc import Callable

import numpy as np
from mmocr.models.textdet.detectors import SingleStageTextDetector
from mmocr.models.textdet.heads import BaseTextDetHead
from torch import nn

from holotext_mm.errors import InputError
from holotext_mm.method.maps import Maps
from holotext_mm.plugin.compat.detectors import register_post_init_hook
from holotext_mm.plugin.models.compatibility import (
    check_loss,
    check_required_maps,
    check_strides,
    should_receive_region_map,
)
from holotext_mm.plugin.models.heads import CoreHead
from holotext_mm.plugin.models.kernel_loss import CoreLoss
from holotext_mm.plugin.models.losses import HolisticLoss
from holotext_mm.plugin.models.maps import Features, TensorMaps, get_activation
from holotext_mm.plugin.models.postprocessors import MapPostprocessor, RegionPostprocessor
from holotext_mm.plugin.models.probing import (
    PROBE_SIZE,
    compute_strides,
    explain_feature_mismatch,
    get_type_name,
    probe_module,
)

Refiner = Callable[[Maps], Maps]


def connect_head(
    producer: nn.Module, features: Features, head: nn.Module, refiner: Refiner | None = None
) -> None:
    """Configure `head` for its input features, and its postprocessor for `head`.

    Args:
        producer: The neck, or the backbone if there is no neck.
        features: The output of `producer` in `probe_module`.
        head: The detection head, which is modified in place.
        refiner: The detector's refiner, which may add maps for the postprocessor.

    Raises:
        InputError: Two components are incompatible. The message names both.
    """
    check_strides(producer, features, head)
    if isinstance(head, CoreHead):
        head.feature_stride = compute_strides(features)[0]

    postprocessor = head.postprocessor
    if not isinstance(postprocessor, MapPostprocessor) and should_receive_region_map(
        postprocessor, head
    ):
        head.postprocessor = RegionPostprocessor(postprocessor)
    decodes_maps = isinstance(head.postprocessor, MapPostprocessor)
    head_name, postprocessor_name = get_type_name(head), get_type_name(postprocessor)

    activate = get_activation(head)
    if activate is None:
        if decodes_maps:
            raise InputError(
                f"{postprocessor_name} needs a region map, but {head_name} has no `activate` "
                "method to compute one"
            )
        return
    with explain_feature_mismatch(producer, features, head_name):
        outputs = probe_module(head, features)
    check_loss(head, outputs)
    if decodes_maps:
        layers = activate(outputs, (PROBE_SIZE, PROBE_SIZE))
        if "region" not in layers:
            raise InputError(
                f"{postprocessor_name} needs a region map, which {head_name} does not output"
            )
        check_required_maps(postprocessor, head, _list_refined_map_names(layers, refiner))
        head.postprocessor.activate = activate


def connect_preprocessor(detector: SingleStageTextDetector) -> None:
    """Allow a ReplayPreprocessor to output stacked targets, if nothing reads the data samples.

    A custom `loss` method of the detector or the head, or a custom loss, may read them.
    """
    head = detector.det_head
    loss_forward = getattr(type(getattr(head, "module_loss", None)), "forward", None)
    detector.data_preprocessor.outputs_stacked_targets = (
        type(detector).loss is SingleStageTextDetector.loss
        and getattr(type(head), "loss", None) is BaseTextDetHead.loss
        and loss_forward in (HolisticLoss.forward, CoreLoss.forward)
    )


def _list_refined_map_names(layers: TensorMaps, refiner: Refiner | None) -> list[str]:
    """Return the names of the maps that reach the postprocessor, after the refiner if any."""
    blank_layers = {name: np.zeros(layer.shape[1:], np.float32) for name, layer in layers.items()}
    maps = Maps(np.zeros((PROBE_SIZE, PROBE_SIZE, 3), np.uint8), blank_layers)
    return list((maps if refiner is None else refiner(maps)).layers)


def _uses_named_maps(head: nn.Module | None) -> bool:
    """Return whether `head`, its loss or its postprocessor works with named maps."""
    return (
        isinstance(getattr(head, "postprocessor", None), MapPostprocessor)
        or hasattr(getattr(head, "module_loss", None), "NEEDS")
        or hasattr(head, "activate")
    )


def has_plugin_component(model: nn.Module) -> bool:
    """Return whether `model` has a module, loss or postprocessor of this plugin."""
    return _uses_named_maps(getattr(model, "det_head", None)) or any(
        type(module).__module__.startswith("holotext_mm.") for module in model.modules()
    )


def _connect_mmocr_detector(detector: SingleStageTextDetector) -> None:
    """Apply `connect_head` to one of MMOCR's detectors, unless it uses no named maps."""
    if not _uses_named_maps(detector.det_head):
        return
    producer, features = detector.backbone, probe_module(detector.backbone)
    if detector.with_neck:
        with explain_feature_mismatch(producer, features, get_type_name(detector.neck)):
            producer, features = detector.neck, probe_module(detector.neck, features)
    connect_head(producer, features, detector.det_head)
    connect_preprocessor(detector)


register_post_init_hook(_connect_mmocr_detector)
