"""Helpers for testing losses on maps whose values can be computed by hand."""

from math import log

import torch

LOGIT_3_4 = log(3)  # sigmoid(log(3)) = 3/4.


def make_striped_map(*values, size=None):
    """Return a (1, size, size) map of equally wide vertical stripes, one per value."""
    size = size or len(values)
    row = torch.tensor(values, dtype=torch.float32).repeat_interleave(size // len(values))
    return row.expand(1, size, size)


def convert_losses_to_floats(losses):
    """Return the losses as floats, without the "loss_" prefix in their names."""
    return {name.removeprefix("loss_"): float(value) for name, value in losses.items()}
