"""Paths of the bundled configs and weights."""

from pathlib import Path

import pytest

from holotext_mm import InputError, config_path, weights_path
from holotext_mm.paths import resolve_model_path


def test_config_weights_and_detector_default_to_base_model():
    default_paths = config_path(), weights_path(), resolve_model_path(None)
    assert [Path(path).name for path in default_paths] == ["base.py", "base.pth", "base.onnx"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (dict(model="light"), "model must be 'base' or 'lite', got 'light'"),
        (dict(file_format="pt"), "file_format must be 'pth' or 'onnx', got 'pt'"),
    ],
)
def test_weights_path_error_names_parameter_and_value(arguments, message):
    with pytest.raises(InputError, match=message):
        weights_path(**arguments)
