"""Patch that lets the plugin validate a checkpoint before an inferencer loads it.

mmengine only logs missing and mismatched tensors, and then predicts with random weights.
"""

import functools
from collections.abc import Callable
from typing import Any

from mmengine.infer import BaseInferencer
from torch import nn

# Arguments: the model, the loaded checkpoint, the checkpoint's path and the config.
CheckpointValidator = Callable[[nn.Module, dict[str, Any], str, Any], None]

_validators: list[CheckpointValidator] = []
_original_init_model = BaseInferencer._init_model
_original_load_weights = BaseInferencer._load_weights_to_model


def register_checkpoint_validator(validator: CheckpointValidator) -> None:
    """Call `validator` whenever an inferencer is about to load a checkpoint into its model."""
    _validators.append(validator)


@functools.wraps(_original_init_model)
def _init_model(self: Any, cfg: Any, weights: str | None, *args: Any, **kwargs: Any) -> nn.Module:
    self._checkpoint_path = weights  # `_load_weights_to_model` does not receive the path.
    return _original_init_model(self, cfg, weights, *args, **kwargs)


@functools.wraps(_original_load_weights)
def _load_validated_weights(
    self: Any, model: nn.Module, checkpoint: dict[str, Any] | None, cfg: Any
) -> None:
    if checkpoint is not None:
        path = str(getattr(self, "_checkpoint_path", "the checkpoint"))
        for validate_checkpoint in _validators:
            validate_checkpoint(model, checkpoint, path, cfg)
    _original_load_weights(self, model, checkpoint, cfg)


BaseInferencer._init_model = _init_model
BaseInferencer._load_weights_to_model = _load_validated_weights
