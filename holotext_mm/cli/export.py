"""`holotext export`: convert a checkpoint to one ONNX file for `holotext detect --model`."""

import argparse
from pathlib import Path

from holotext_mm.cli.experiment import add_config_arguments, read_config
from holotext_mm.errors import InputError
from holotext_mm.plugin.deploy.export import export_onnx


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint", help="the weights to export")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="the file to write (default: the checkpoint's path with the suffix .onnx)",
    )
    parser.add_argument(
        "--int8", action="store_true", help="quantize to 8 bits: smaller, and faster on a CPU"
    )


def run_command(args: argparse.Namespace) -> int:
    output_path = args.output or Path(args.checkpoint).with_suffix(".onnx")
    if output_path.suffix != ".onnx":
        raise InputError(f"--output must end in .onnx, got {output_path}")
    cfg = read_config(args.config, args.cfg_options)
    error = export_onnx(cfg, args.checkpoint, output_path, args.int8)
    if args.int8:
        print(f"Wrote {output_path}. The IoU of its text regions with torch's is {1 - error:.0%}.")
    else:
        print(f"Wrote {output_path}. Its maps are within {error:.0e} of torch's.")
    return 0
