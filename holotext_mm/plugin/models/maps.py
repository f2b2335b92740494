"""Converting a head's output to named maps. `method.maps.Maps` defines each name."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
import torch.nn.functional as F
from mmocr.models.textdet.heads import DBHead, FCEHead, PANHead, TextSnakeHead
from torch import Tensor, nn

Features: TypeAlias = Tensor | Sequence[Tensor]  # One level, or several with the finest first.
TensorMaps = dict[str, Tensor]  # Maps by name, each (N, h, w).
# Arguments: a head's output, and the (H, W) of the network's input.
Activation = Callable[[Any, Sequence[int]], TensorMaps]


def get_feature_levels(features: Features) -> tuple[Tensor, ...]:
    """Return `features` as a tuple of levels, even if it is a single tensor."""
    return (features,) if isinstance(features, Tensor) else tuple(features)


def resize_maps(maps: Tensor, size: Sequence[int]) -> Tensor:
    """Resize (N, C, h, w) maps bilinearly to `size`, which is (H, W)."""
    return F.interpolate(maps, size=size, mode="bilinear")


def wrap_probability_map(outputs: Tensor, size: Sequence[int]) -> TensorMaps:
    """Return an output that is already an (N, H, W) text probability as the region map."""
    return dict(region=outputs)


def _activate_first_channel(outputs: Tensor, size: Sequence[int]) -> TensorMaps:
    return dict(region=resize_maps(outputs[:, :1], size)[:, 0].sigmoid())


def _activate_fcenet_levels(
    outputs: Sequence[dict[str, Tensor]], size: Sequence[int]
) -> TensorMaps:
    """Take the maximum over FCENet's levels, because each detects text of a different size."""
    probabilities = [
        resize_maps(level["cls_res"][:, :2].softmax(1)[:, 1:], size) for level in outputs
    ]
    return dict(region=torch.cat(probabilities, 1).amax(1))


MMOCR_HEAD_ACTIVATIONS: dict[type, Activation] = {
    DBHead: wrap_probability_map,
    PANHead: _activate_first_channel,  # Also its subclass PSEHead.
    TextSnakeHead: _activate_first_channel,
    FCEHead: _activate_fcenet_levels,
}


def get_activation(head: nn.Module) -> Activation | None:
    """Return `head.activate`, or the activation for one of MMOCR's heads, or else None."""
    if hasattr(head, "activate"):
        return head.activate
    for head_type, activation in MMOCR_HEAD_ACTIVATIONS.items():
        if isinstance(head, head_type):
            return activation
    return None
