"""Paths of the bundled configs, the bundled weights and the user's datasets."""

import os
from pathlib import Path

from holotext_mm.errors import InputError

PACKAGE_DIR = Path(__file__).resolve().parent
BUNDLED_MODELS = ("base", "lite")
DEFAULT_MODEL = "base"
# The configs are inside the package in a wheel, and next to it in a source checkout.
CONFIG_DIR = PACKAGE_DIR / "configs"
if not CONFIG_DIR.is_dir():
    CONFIG_DIR = PACKAGE_DIR.parent / "configs"


def config_path(name: str = DEFAULT_MODEL) -> str:
    """Return the path of a bundled config.

    Args:
        name: The path relative to configs/, with or without ".py", such as "holotext_icdar15" or
            "baselines/dbnet_r18".

    Raises:
        InputError: No bundled config has this name.
    """
    config_files = [*sorted(CONFIG_DIR.glob("*.py")), *sorted(CONFIG_DIR.glob("[!_]*/[!_]*.py"))]
    paths_by_name = {
        path.relative_to(CONFIG_DIR).with_suffix("").as_posix(): path for path in config_files
    }
    path = paths_by_name.get(name.removesuffix(".py"))
    if path is None:
        raise InputError(f"no config {name!r}. The bundled configs are: {', '.join(paths_by_name)}")
    return str(path)


def weights_path(file_format: str = "pth", model: str = DEFAULT_MODEL) -> str:
    """Return the path of a bundled model's weights.

    Args:
        file_format: "pth" for the checkpoint of `config_path(model)`, or "onnx" for its export.
        model: "base" or "lite".
    """
    if model not in BUNDLED_MODELS:
        raise InputError(f"model must be {' or '.join(map(repr, BUNDLED_MODELS))}, got {model!r}")
    if file_format not in ("pth", "onnx"):
        raise InputError(f"file_format must be 'pth' or 'onnx', got {file_format!r}")
    return str(PACKAGE_DIR / "weights" / f"{model}.{file_format}")


def resolve_model_path(model: str | os.PathLike[str] | None) -> str | os.PathLike[str]:
    """Return the ONNX file for `model`: None (the default), a bundled model's name or a path."""
    if model is None:
        return weights_path("onnx")
    return weights_path("onnx", str(model)) if model in BUNDLED_MODELS else model


def get_data_root() -> Path:
    """Return the parent of the dataset directories: $HOLOTEXT_DATA, or else ./data."""
    return Path(os.environ.get("HOLOTEXT_DATA") or "data").expanduser()
