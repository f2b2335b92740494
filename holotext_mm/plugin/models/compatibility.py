"""Rules for which features, heads, losses and postprocessors can be combined."""

from typing import Any

from mmocr.models.textdet import heads, postprocessors
from torch import nn

from holotext_mm.errors import InputError
from holotext_mm.plugin.models.maps import Features, get_activation, get_feature_levels
from holotext_mm.plugin.models.probing import compute_strides, get_type_name

# MMOCR's postprocessors that need more than a text map: the head for each, and its extra output.
REQUIRED_HEADS = {
    postprocessors.PSEPostprocessor: (heads.PSEHead, "nested kernels"),
    postprocessors.PANPostprocessor: (heads.PANHead, "kernel and embeddings"),
    postprocessors.TextSnakePostprocessor: (heads.TextSnakeHead, "center lines and radii"),
    postprocessors.FCEPostprocessor: (heads.FCEHead, "Fourier coefficients"),
    postprocessors.DRRGPostprocessor: (heads.DRRGHead, "component graph"),
}
SINGLE_LEVEL_HEADS = (heads.DBHead, heads.TextSnakeHead, heads.DRRGHead)
MULTI_LEVEL_HEADS = (heads.FCEHead, heads.PANHead)


def adapt_features(head: nn.Module, features: Features) -> Features:
    """Return `features` as the tensor or tuple that `head` takes; unchanged for an unknown head."""
    if isinstance(head, SINGLE_LEVEL_HEADS):
        return get_feature_levels(features)[0]
    return get_feature_levels(features) if isinstance(head, MULTI_LEVEL_HEADS) else features


def _get_required_strides(head: nn.Module) -> list[int] | None:
    """Return the feature strides that the loss of an MMOCR head assumes for its targets."""
    if isinstance(head, heads.DBHead):
        return [4]
    if isinstance(head, heads.TextSnakeHead):
        return [round(1 / head.downsample_ratio)]
    if isinstance(head, heads.FCEHead):
        return getattr(head.module_loss, "level_size_divisors", None)
    return None


def check_strides(producer: nn.Module, features: Features, head: nn.Module) -> None:
    """Raise InputError if `head` requires other strides than the `features` of `producer` have."""
    strides, required_strides = compute_strides(features), _get_required_strides(head)
    if required_strides is not None and list(required_strides) != strides:
        raise InputError(
            f"{get_type_name(head)} needs features at strides {list(required_strides)}, "
            f"but {get_type_name(producer)} outputs {strides}"
        )


def check_required_maps(component: object, head: nn.Module, map_names: list[str]) -> None:
    """Raise InputError unless `map_names` includes every name in `component.NEEDS`."""
    if missing_names := [name for name in getattr(component, "NEEDS", ()) if name not in map_names]:
        raise InputError(
            f"{get_type_name(component)} needs maps that {get_type_name(head)} does not output: "
            f"{', '.join(missing_names)}"
        )


def check_loss(head: nn.Module, outputs: Any) -> None:
    """Raise InputError unless `head.module_loss` accepts the head's `outputs`."""
    loss, has_named_maps = head.module_loss, isinstance(outputs, dict)
    if has_named_maps and type(loss).__module__.startswith("mmocr."):
        raise InputError(
            f"{get_type_name(loss)} needs the output of the MMOCR head that it was written for, "
            f"not of {get_type_name(head)}"
        )
    check_required_maps(loss, head, list(outputs) if has_named_maps else [])


def should_receive_region_map(postprocessor: Any, head: nn.Module) -> bool:
    """Return whether an MMOCR-style postprocessor gets the region map, not the raw head output.

    Raises:
        InputError: The postprocessor requires a different head.
    """
    if postprocessor is None or get_activation(head) is None:  # The head's output is unknown.
        return False
    for postprocessor_type, (head_type, required_output) in REQUIRED_HEADS.items():
        if isinstance(postprocessor, postprocessor_type):
            # PSEHead inherits from PANHead, but its channels have a different meaning.
            is_pse_for_pan = head_type is heads.PANHead and type(head) is heads.PSEHead
            if not isinstance(head, head_type) or is_pse_for_pan:
                raise InputError(
                    f"{get_type_name(postprocessor)} needs {head_type.__name__}'s "
                    f"{required_output}, which {get_type_name(head)} does not output"
                )
            return False
    return (
        isinstance(head, heads.DBHead)
        or isinstance(postprocessor, postprocessors.DBPostprocessor)
        or hasattr(head, "activate")
    )
