"""Arguments and config loading shared by the subcommands that take a config."""

import argparse
import os
from pathlib import Path

from mmengine.config import Config, DictAction

from holotext_mm.data.splits import read_split
from holotext_mm.errors import InputError, format_suggestion
from holotext_mm.io.atomic_write import create_output_directory
from holotext_mm.plugin.data.datasets import find_pipeline_config
from holotext_mm.plugin.engine.config_files import read_config_file

# Keys that mmengine or MMOCR read. They resemble keys of the bundled configs but are not typos.
OPTIONAL_ENGINE_KEYS = {"tta_model", "tta_pipeline", "train_pipeline", "test_pipeline"}


def _validate_assignment(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, got {text!r}")
    return text


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the `config` and `--cfg-options` arguments."""
    parser.add_argument("config", help="a config file, a bundled name or mmocr::textdet/...")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        type=_validate_assignment,
        action=DictAction,
        metavar="KEY=VALUE",
        help="override config entries, such as train_cfg.max_iters=1000",
    )


def add_data_argument(parser: argparse.ArgumentParser) -> None:
    """Add the `--data` argument."""
    parser.add_argument(
        "--data",
        type=Path,
        help="a dataset directory from `holotext convert`, to replace the config's datasets",
    )


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that `train` and `test` have in common."""
    add_config_arguments(parser)
    add_data_argument(parser)
    parser.add_argument(
        "--work-dir", help="directory for logs and checkpoints (default: work_dirs/CONFIG)"
    )
    parser.add_argument(
        "--launcher",
        choices=["none", "pytorch", "slurm", "mpi"],
        default="none",
        help="launcher of a distributed run",
    )
    parser.add_argument(
        "--local_rank", "--local-rank", type=int, default=0, help="set by the launcher"
    )


def _replace_datasets(cfg: Config, dataset_directory: Path) -> None:
    """Make every data loader of `cfg` read `dataset_directory`, and keep its pipeline."""
    dataset_path = str(dataset_directory.resolve())
    for split in ("train", "val", "test"):
        if (loader := cfg.get(f"{split}_dataloader")) is None:
            continue
        pipeline = find_pipeline_config(loader.dataset)
        loader.dataset = dict(
            type="TextDataset", sets=[dataset_path], split=split, pipeline=pipeline
        )
    postprocessor = cfg.model.get("det_head", {}).get("postprocessor") or {}
    if "level" in postprocessor:  # Predict the unit that is labeled: words or lines.
        label_units = (record["unit"] for record in read_split(dataset_path, "val"))
        postprocessor["level"] = next(label_units, "word")


def _check_option_keys(cfg: Config, options: dict) -> None:
    """Reject an override whose top-level key looks like a misspelling of a key of `cfg`."""
    for key in {option.split(".")[0] for option in options} - cfg.keys():
        suggestion = format_suggestion(key, cfg.keys(), cutoff=0.8)
        if suggestion and key not in OPTIONAL_ENGINE_KEYS:
            raise InputError(f"the config has no entry {key!r}.{suggestion}")


def read_config(name: str, options: dict | None = None, data: Path | None = None) -> Config:
    """Read a config and apply command-line overrides.

    Args:
        name: A name or path that `read_config_file` accepts.
        options: Values by dotted key, as parsed from `--cfg-options`.
        data: A dataset directory that replaces all datasets of the config.
    """
    cfg = read_config_file(name)
    if data is not None:
        _replace_datasets(cfg, data)
    _check_option_keys(cfg, options or {})
    cfg.merge_from_dict(options or {})
    return cfg


def read_run_config(args: argparse.Namespace) -> Config:
    """Read the config that the `add_run_arguments` select, and create its work directory."""
    os.environ.setdefault("LOCAL_RANK", str(args.local_rank))
    cfg = read_config(args.config, args.cfg_options, args.data)
    cfg.launcher = args.launcher
    cfg.work_dir = args.work_dir or cfg.get("work_dir") or f"work_dirs/{Path(args.config).stem}"
    create_output_directory(cfg.work_dir)
    return cfg
