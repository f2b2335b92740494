"""Measuring channel counts and strides by running components on a blank image."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmocr.registry import MODELS
from torch import nn

from holotext_mm.errors import InputError
from holotext_mm.plugin.models.maps import Features, get_feature_levels

PROBE_SIZE = 64  # Width and height of the blank image, in pixels.


def get_type_name(component: object) -> str:
    """Return the class name of `component`, for error messages."""
    return type(component).__name__


@torch.no_grad()
def probe_module(module: nn.Module, inputs: Any = None) -> Any:
    """Return the output of `module` for `inputs`, by default a blank image.

    Batch norm statistics are not updated. The module is left in training mode.
    """
    module.eval()
    outputs = module(torch.zeros(1, 3, PROBE_SIZE, PROBE_SIZE) if inputs is None else inputs)
    module.train()
    return outputs


def compute_strides(features: Features) -> list[int]:
    """Return the stride in pixels of each level of the blank image's `features`."""
    return [round(PROBE_SIZE / level.shape[2]) for level in get_feature_levels(features)]


def _count_channels(features: Features) -> list[int]:
    return [level.shape[1] for level in get_feature_levels(features)]


@contextmanager
def explain_feature_mismatch(
    producer: nn.Module, features: Features, consumer_name: str
) -> Iterator[None]:
    """Raise InputError if a component cannot be built for, or run on, another's features.

    Args:
        producer: The backbone or neck that produced `features`.
        features: Its output for the blank image.
        consumer_name: The type of the component that is built or run within the context.
    """
    try:
        yield
    except InputError:
        raise
    except (AssertionError, IndexError, RuntimeError, TypeError, ValueError) as error:
        if "keyword argument" in str(error):  # A misspelled option, not an incompatibility.
            raise
        message = (
            f"{consumer_name} cannot take the features of {get_type_name(producer)}, which have "
            f"{_count_channels(features)} channels at strides {compute_strides(features)}. {error}"
        )
        raise InputError(message.strip()) from error


def build_for_features(features: Features, cfg: dict[str, Any], is_head: bool) -> nn.Module:
    """Build a neck or a head. Unless `cfg` sets `in_channels`, it is inferred from `features`."""
    module_type = MODELS.get(cfg["type"]) if isinstance(cfg["type"], str) else cfg["type"]
    parameter = (
        inspect.signature(module_type).parameters.get("in_channels") if module_type else None
    )
    takes_one_level = is_head and parameter is not None and parameter.annotation in (int, "int")
    channel_counts = _count_channels(features)
    in_channels = channel_counts[0] if takes_one_level else channel_counts
    return MODELS.build(dict(in_channels=in_channels) | cfg)
