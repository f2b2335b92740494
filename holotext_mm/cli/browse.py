"""`holotext browse`: draw a config's augmented training crops with all their target maps."""

import argparse
from pathlib import Path

from holotext_mm.cli.experiment import add_config_arguments, add_data_argument, read_config
from holotext_mm.io.atomic_write import create_output_directory
from holotext_mm.io.image_writing import write_image_with_checksum
from holotext_mm.method.validation import check_value_integer
from holotext_mm.plugin.engine.browsing import sample_training_crops
from holotext_mm.plugin.engine.config_errors import explain_config_errors
from holotext_mm.visualization.panels import draw_panel_grid

PANEL_WIDTH = 288  # In pixels.
MAX_SEED = 2**32 - 1  # NumPy's limit.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    add_data_argument(parser)
    parser.add_argument(
        "--out", type=Path, default=Path("work_dirs/browse"), help="output directory"
    )
    parser.add_argument("--count", type=int, default=8, help="number of crops to draw")
    parser.add_argument("--seed", type=int, default=0, help="random seed")


def run_command(args: argparse.Namespace) -> int:
    check_value_integer("--count", args.count, low=1)
    check_value_integer("--seed", args.seed, high=MAX_SEED)
    cfg = read_config(args.config, args.cfg_options, args.data)
    create_output_directory(args.out)
    with explain_config_errors(cfg):
        for index, panels in enumerate(sample_training_crops(cfg, args.count, args.seed)):
            grid = draw_panel_grid(panels, panel_width=PANEL_WIDTH)
            write_image_with_checksum(grid, args.out / f"crop_{index}.png")
    print(f"Wrote {args.count} images to {args.out}")
    return 0
