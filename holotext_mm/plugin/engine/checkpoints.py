"""Loading checkpoints into models. Weights that do not fit the model are an error."""

import re
from typing import Any

import torch
from mmengine.runner.checkpoint import CheckpointLoader
from torch import nn

from holotext_mm.errors import InputError
from holotext_mm.plugin.compat.checkpoint_loader import load_checkpoint
from holotext_mm.plugin.compat.inferencer_weights import register_checkpoint_validator
from holotext_mm.plugin.models.backbones import create_timm_model
from holotext_mm.plugin.models.connection import has_plugin_component
from holotext_mm.plugin.registry import SCOPE

_DDP_PREFIX = "module."  # DistributedDataParallel adds it to every key of a state dict.
# `load_state_dict` reports each tensor with the wrong shape or type on a line of this form.
_MISMATCHED_KEY_PATTERN = r'(?:size mismatch for |parameter named ")([^:"]+)'


def load_weights(model: nn.Module, path: str) -> list[str]:
    """Load every weight of `model`. mmengine would only log a mismatch and keep random weights.

    Args:
        model: The model to load into.
        path: The checkpoint's path, or a URL with any scheme that mmengine supports.

    Returns:
        The keys of the checkpoint that the model does not use.

    Raises:
        InputError: The checkpoint is unreadable, lacks a tensor of the model, has one in another
            shape, or belongs to a deeper network.
    """
    return _load_state_dict(model, load_checkpoint(path, "cpu", logger="silent"), path)


def _load_state_dict(model: nn.Module, checkpoint: dict[str, Any], path: str) -> list[str]:
    """Do the work of `load_weights` for a loaded checkpoint. `path` is for error messages."""
    state_dict = checkpoint.get("state_dict", checkpoint)
    if not isinstance(state_dict, dict) or not all(isinstance(key, str) for key in state_dict):
        raise InputError(f"{path} contains no weights")
    state_dict = {key.removeprefix(_DDP_PREFIX): weight for key, weight in state_dict.items()}
    # Comparing keys is not enough: a layer may supply tensors that older checkpoints lack.
    try:
        unloaded_keys, unused_keys = model.load_state_dict(state_dict, strict=False)
    except RuntimeError as error:
        unloaded_keys = re.findall(_MISMATCHED_KEY_PATTERN, str(error))
        if not unloaded_keys:
            raise
    if unloaded_keys:
        message = _describe_mismatch(unloaded_keys[0], state_dict, model)
        if train_config := (checkpoint.get("meta") or {}).get("train_config"):
            message += f". The checkpoint was trained with the config {train_config}"
        raise InputError(f"{path} does not fit this config: {message}")
    for key in unused_keys:
        if _is_extra_block_key(model, key):
            raise InputError(f"{path} does not fit this config: its network is deeper ({key})")
    return unused_keys


def _describe_mismatch(key: str, state_dict: dict[str, Any], model: nn.Module) -> str:
    """Explain why the tensor `key` of `model` cannot be loaded from `state_dict`."""
    if not isinstance(state_dict.get(key), torch.Tensor):
        return f"it lacks the tensor {key}"
    actual_shape, expected_shape = list(state_dict[key].shape), list(model.state_dict()[key].shape)
    return f"{key} has the shape {actual_shape}, but the model needs {expected_shape}"


def _is_extra_block_key(model: nn.Module, key: str) -> bool:
    """Return whether `key` indexes past the end of a Sequential or ModuleList of `model`."""
    module = model
    for child_name in key.split("."):
        children = dict(module.named_children())
        if child_name not in children:
            return isinstance(module, nn.Sequential | nn.ModuleList) and child_name.isdigit()
        module = children[child_name]
    return False


def prepare_resume(
    model: nn.Module, optimizer: torch.optim.Optimizer, checkpoint: dict[str, Any], path: str
) -> None:
    """Validate and load a checkpoint's weights, and adapt its optimizer state to `optimizer`.

    Parameters that were added to the model after the checkpoint was written start without state.

    Args:
        model: The model to resume.
        optimizer: The optimizer of `model`.
        checkpoint: The loaded checkpoint. Its optimizer state is modified in place.
        path: The checkpoint's path, for error messages.

    Raises:
        InputError: The checkpoint belongs to another network.
    """
    _load_state_dict(model, checkpoint, path)
    saved_keys = {key.removeprefix(_DDP_PREFIX) for key in checkpoint.get("state_dict", checkpoint)}
    new_parameters = {
        parameter for name, parameter in model.named_parameters() if name not in saved_keys
    }
    if new_parameters and "optimizer" in checkpoint:
        _reindex_optimizer_state(checkpoint["optimizer"], optimizer, new_parameters)


def _reindex_optimizer_state(
    saved_state: dict[str, Any], optimizer: torch.optim.Optimizer, new_parameters: set[nn.Parameter]
) -> None:
    """Update `saved_state` in place. Its keys are parameter indices, which new parameters shift."""
    saved_parameters = (
        (saved_index, saved_group)
        for saved_group in saved_state["param_groups"]
        for saved_index in saved_group["params"]
    )
    groups = optimizer.state_dict()["param_groups"]  # With indices in place of the parameters.
    state_by_index = {}
    for group, optimizer_group in zip(groups, optimizer.param_groups):
        existing_indices = (
            index
            for index, parameter in zip(group["params"], optimizer_group["params"])
            if parameter not in new_parameters
        )
        for index, (saved_index, saved_group) in zip(existing_indices, saved_parameters):
            group.update(saved_group, params=group["params"])
            if saved_index in saved_state["state"]:
                state_by_index[index] = saved_state["state"][saved_index]
    saved_state.update(state=state_by_index, param_groups=groups)


@CheckpointLoader.register_scheme(prefixes="timm://", force=True)
def load_from_timm(filename: str, map_location: Any) -> Any:
    """Return the ImageNet weights for a backbone whose `init_cfg` names `timm://MODEL_NAME`.

    mmdet's ResNets have the same layer names as timm's.
    """
    model_name = filename.removeprefix("timm://")
    try:
        model = create_timm_model(model_name, pretrained=True, num_classes=0)
    except Exception as error:  # The hub client raises many exception types.
        raise InputError(
            f"cannot fetch these weights ({error!s:.200}). "
            "To train without them, set model.backbone.init_cfg=None"
        ) from error
    return model.state_dict()


def _validate_inferencer_checkpoint(
    model: nn.Module, checkpoint: dict[str, Any], path: str, cfg: Any
) -> None:
    """Apply the checks of `load_weights` if the config or the model uses this plugin.

    Other models in the same process keep mmengine's behavior.
    """
    custom_imports = (cfg or {}).get("custom_imports") or {}
    if SCOPE in (custom_imports.get("imports") or ()) or has_plugin_component(model):
        _load_state_dict(model, checkpoint, path)


register_checkpoint_validator(_validate_inferencer_checkpoint)
