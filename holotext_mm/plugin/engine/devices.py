"""Validation of torch device names."""

import torch

from holotext_mm.errors import InputError


def check_device(parameter_name: str, device: str) -> None:
    """Raise InputError unless torch can compute on `device`."""
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"{parameter_name} {device!r} is not available: expected a torch device of this "
            "machine, such as 'cpu', 'cuda' or 'cuda:N'"
        ) from error
