"""Target batching and elementary terms that HolisticLoss and CoreLoss share."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from mmocr.structures import TextDetDataSample
from torch import Tensor, nn

from holotext_mm.errors import InputError
from holotext_mm.method.labels import Label
from holotext_mm.plugin.models.maps import TensorMaps

# Data samples with `gt_maps`, or the already stacked targets that ReplayPreprocessor returns.
SamplesOrTargets = Sequence[TextDetDataSample] | TensorMaps


class StackedTargets(dict[str, Tensor]):
    """The (N, h, w) target maps of a batch by name, as ReplayPreprocessor returns them.

    Attributes:
        stride: Input pixels per map cell.
        transcribed: For each crop, its words that have a transcript but no character boxes. Empty
            for crops from the replay buffer.
    """

    stride = 1
    transcribed: Sequence[list[Label]] = ()


def check_targets(
    loss: nn.Module, samples: SamplesOrTargets, transform_name: str, map_name: str
) -> None:
    """Raise InputError unless `samples` has `map_name`, which only `transform_name` generates."""
    targets = samples if isinstance(samples, dict) else samples[0].get("gt_maps", ())
    if map_name not in targets:
        raise InputError(
            f"{type(loss).__name__} needs a training pipeline that ends in {transform_name}, "
            "PackTextTargets"
        )


def stack_targets(
    samples: Sequence[TextDetDataSample], device: torch.device, stride: int = 1
) -> TensorMaps:
    """Stack each target map of `samples` into an (N, H / stride, W / stride) tensor.

    The maps are padded like the images, with zeros, so that the padding has no loss weight.
    """
    height, width = (-(-side // stride) for side in samples[0].batch_input_shape)  # Rounded up.
    targets = {}
    for name in samples[0].gt_maps:
        batch = np.zeros((len(samples), height, width), np.float32)
        for padded_target, sample in zip(batch, samples):
            target = sample.gt_maps[name]
            padded_target[: target.shape[0], : target.shape[1]] = target
        targets[name] = torch.from_numpy(batch).to(device)
    return targets


def merge_term_weights(
    default_weights: dict[str, float], weights: dict[str, float] | None
) -> dict[str, float]:
    """Return `default_weights` updated with `weights`. An unknown term raises InputError."""
    if unknown_terms := sorted(set(weights or {}) - set(default_weights)):
        raise InputError(
            f"weights: the loss has no term {unknown_terms[0]!r}, only {', '.join(default_weights)}"
        )
    return default_weights | dict(weights or {})


def compute_weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    """Return the weighted mean of `values`. The divisor is at least 1, so zero weight gives 0."""
    return (values * weight).sum() / weight.sum().clamp(min=1)


def compute_cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    """Return the binary cross-entropy of each pixel."""
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none")
