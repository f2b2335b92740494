"""holotext prepare: convert a public dataset into a dataset directory."""

import argparse
from pathlib import Path
from typing import Any

from holotext_mm.data.archives import DownloadError
from holotext_mm.data.dataset_writer import check_directory_unused, create_directory_atomically
from holotext_mm.errors import InputError
from holotext_mm.paths import CONFIG_DIR, get_data_root

DATASET_ZOO_DIR = CONFIG_DIR / "dataset_zoo"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `holotext prepare` to `parser`."""
    dataset_names = sorted(path.parent.name for path in DATASET_ZOO_DIR.glob("*/textdet.py"))
    parser.add_argument("dataset", choices=dataset_names, help="the dataset to prepare")
    parser.add_argument(
        "sources",
        nargs="*",
        type=Path,
        metavar="SOURCE",
        help="the dataset's zip or tar files, or extracted directories "
        "(default: download them, if the dataset has direct URLs)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIRECTORY",
        help="the dataset directory to write (default: $HOLOTEXT_DATA/DATASET)",
    )


def run_command(args: argparse.Namespace) -> int:
    """Prepare the dataset and return the exit status."""
    output_directory = args.out or get_data_root() / args.dataset
    # Validate the arguments before the slow import.
    check_directory_unused(output_directory)
    for source in args.sources:
        if not source.exists():
            raise InputError(f"{source} does not exist")

    from mmengine import Config

    config = Config.fromfile(DATASET_ZOO_DIR / args.dataset / "textdet.py")
    split_configs = {
        split: split_config
        for split in ("train", "test")
        if (split_config := config[f"{split}_preparer"])
    }
    for split_config in split_configs.values():
        split_config.obtainer.sources = [str(source) for source in args.sources]
        split_config.obtainer.cache_path = str(get_data_root() / "cache" / args.dataset)
    with create_directory_atomically(output_directory) as dataset_directory:
        config.data_root = str(dataset_directory)
        try:
            _prepare_splits(config, split_configs)
        except DownloadError as error:
            hint = f"Download these manually, then run: holotext prepare {args.dataset} FILE..."
            urls = _list_download_urls(split_configs)
            raise InputError("\n  ".join([f"{error}\n{hint}", *urls])) from error
    print(f"Wrote {output_directory}")
    return 0


def _list_download_urls(split_configs: dict[str, Any]) -> list[str]:
    """Return the distinct archive URLs, or the homepage of a dataset that has none."""
    urls: list[str] = []
    for split_config in split_configs.values():
        obtainer = split_config.obtainer
        urls += obtainer.get("urls") or [obtainer.get("homepage", "")]
    return list(dict.fromkeys(urls))


def _prepare_splits(config: Any, split_configs: dict[str, Any]) -> None:
    # Loading the config has imported the plugin, whose patches make MMOCR importable.
    from mmocr.datasets.preparers import DatasetPreparer

    from holotext_mm.plugin.data.preparers import MissingSplitError, restore_source_paths

    preparer = DatasetPreparer.from_file(config)
    missing_split_messages = []
    for split, split_config in split_configs.items():
        try:
            preparer.loop(split, split_config)
        except MissingSplitError as error:
            missing_split_messages.append(str(error))
            print(f"Skipped: {error}")
        except DownloadError:
            raise
        except InputError as error:
            raise InputError(restore_source_paths(str(error))) from error
    if len(missing_split_messages) == len(split_configs):
        raise InputError(
            f"{', and '.join(missing_split_messages)}. Pass the archives or their extracted "
            "directories; 'train' or 'test' in an archive or directory name determines the split"
        )
    preparer.clean()
