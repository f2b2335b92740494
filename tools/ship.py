"""Write float16 weights into the repository: a bundled model and its export, or a paper's model."""

import argparse
import copy
import sys
from pathlib import Path

import torch
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS

from holotext_mm import cli, weights_path
from holotext_mm.cli.experiment import read_config
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import check_writable, write_atomically
from holotext_mm.paths import BUNDLED_MODELS
from holotext_mm.plugin.engine.checkpoints import load_weights

CHECKPOINT_DIRECTORY = Path(__file__).parents[1] / "checkpoints"
PAPER_CONFIGS = dict(holotext="holotext_union", suppression="suppression_td500")

StateDict = dict[str, torch.Tensor]


def average_checkpoints(config: str, checkpoints: list[str]) -> StateDict:
    """Return the mean weights of successive checkpoints, each trained from the previous one.

    Integer tensors, such as batch counters, are taken from the last checkpoint.
    """
    init_default_scope("mmocr")
    model, states = MODELS.build(read_config(config).model), []
    for path in checkpoints:
        load_weights(model, path)
        states.append(copy.deepcopy(model.state_dict()))
    averaged = dict(states[-1])
    for name, tensor in averaged.items():
        if tensor.is_floating_point():
            averaged[name] = sum(state[name] for state in states) / len(states)
    return averaged


def write_half_precision_checkpoint(state_dict: StateDict, meta: dict[str, str], path: str) -> None:
    """Write a checkpoint atomically, with its floating-point tensors converted to float16."""
    half_state_dict = {
        name: tensor.half() if tensor.is_floating_point() else tensor
        for name, tensor in state_dict.items()
    }
    # Given a path instead of a file, torch would store the random temporary name in the archive.
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        torch.save(dict(meta=meta, state_dict=half_state_dict), file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", nargs="+", help="multiple checkpoints are averaged")
    parser.add_argument(
        "--model", choices=BUNDLED_MODELS, default="lite", help="model to replace (default: lite)"
    )
    for flag, paper, authors in (
        ("--vgg16", "holotext", "Yao et al."),
        ("--suppression", "suppression", "Wang et al."),
    ):
        help_text = f"replace the checkpoint of {authors}'s network instead"
        parser.add_argument(flag, action="store_const", dest="paper", const=paper, help=help_text)
    parser.add_argument("--train-config", help="the config that trained it, stored in its meta")
    parser.add_argument("--out", help="write only this file, and keep the repository's weights")
    args = parser.parse_args()
    if args.out:
        output_path = args.out
    elif args.paper:
        output_path = str(CHECKPOINT_DIRECTORY / f"{args.paper}_vgg16.pth")
    else:
        output_path = weights_path("pth", args.model)
    try:
        check_writable(output_path)
        config = PAPER_CONFIGS.get(args.paper, args.model)
        state_dict = average_checkpoints(config, args.checkpoints)
        meta = dict(train_config=args.train_config) if args.train_config else {}
        write_half_precision_checkpoint(state_dict, meta, output_path)
    except (InputError, OSError) as error:
        parser.exit(1, f"{parser.prog}: {error}\n")
    if not (args.paper or args.out):
        sys.exit(cli.main(["export", args.model, output_path, "--int8"]))


if __name__ == "__main__":
    main()
