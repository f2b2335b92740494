"""Reading a config by its path, its bundled name or its path within MMOCR."""

from pathlib import Path

import mmocr
from mmengine.config import Config

from holotext_mm.errors import InputError
from holotext_mm.paths import config_path, get_data_root
from holotext_mm.plugin.engine.config_errors import walk_config_dicts
from holotext_mm.plugin.engine.config_migration import migrate_saved_config

MMOCR_PREFIX = "mmocr::"
MMOCR_CONFIG_DIRECTORY = Path(mmocr.__file__).parent / ".mim" / "configs"
MMOCR_DATA_PREFIX = "data/"


def read_config_file(name: str) -> Config:
    """Read a config.

    Args:
        name: A path, the name of a bundled config, or "mmocr::" and a path within MMOCR's configs.
            The datasets of the last are looked up under this package's data root.

    Raises:
        InputError: The config does not exist.
    """
    if name.startswith(MMOCR_PREFIX):
        return _read_mmocr_config(name.removeprefix(MMOCR_PREFIX))
    is_bundled_name = not Path(name).is_file() and not name.endswith(".py")
    path = config_path(name) if is_bundled_name else name
    if not Path(path).is_file():
        raise InputError(f"no config file {path}")
    if Path(path).suffix not in (".py", ".json", ".yaml", ".yml"):
        raise InputError(f"config must be a .py, .json, .yaml or .yml file, got {path}")
    return migrate_saved_config(Config.fromfile(path))


def _read_mmocr_config(relative_path: str) -> Config:
    path = MMOCR_CONFIG_DIRECTORY / f"{relative_path.removesuffix('.py')}.py"
    if not path.is_file():
        raise InputError(f"no config file {path.name} in {path.parent}")
    try:
        cfg = Config.fromfile(path)
    except AttributeError as error:  # One of them refers to a dataset that its base lacks.
        raise InputError(f"MMOCR's config {path.name} is invalid: {error}") from error
    for _, entry in walk_config_dicts(dict(cfg)):
        data_root = str(entry.get("data_root"))
        if data_root.startswith(MMOCR_DATA_PREFIX):
            entry["data_root"] = str(get_data_root() / data_root.removeprefix(MMOCR_DATA_PREFIX))
    return cfg
