"""Helpers for tests that write and load checkpoints."""

import pytest
import torch

from holotext_mm.plugin.compat import unpickling


def save_checkpoint(path, content, **options):
    """Call `torch.save`, and return the path as a string."""
    torch.save(content, path, **options)
    return str(path)


@pytest.fixture(autouse=True, params=["weights_only", "restricted_unpickler"])
def unpickling_backend(request, monkeypatch):
    """Run each test with torch's `weights_only` loader, and with ours for torch before 2.6."""
    monkeypatch.setattr(unpickling, "TORCH_HAS_SAFE_LOADER", request.param == "weights_only")
