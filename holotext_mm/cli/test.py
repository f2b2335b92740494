"""`holotext test`, also run as tools/test.py."""

import argparse
from pathlib import Path

from mmengine.runner import Runner

from holotext_mm.cli.experiment import add_run_arguments, read_run_config
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import check_writable, create_output_directory
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.engine.config_errors import explain_config_errors


class _TestRunner(Runner):
    def dump_config(self) -> None:
        """Keep the config that a training run saved in the same work directory.

        The visualizer still saves this run's config, in `TIMESTAMP/vis_data/config.py`.
        """


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("checkpoint", help="path or URL of the checkpoint")
    parser.add_argument(
        "--save-preds", action="store_true", help="pickle the predictions into the work directory"
    )
    display = parser.add_mutually_exclusive_group()
    display.add_argument("--show", action="store_true", help="display labels and detections")
    display.add_argument("--show-dir", help="draw labels and detections into this directory")
    parser.add_argument("--wait-time", type=float, default=2, help="seconds to display each image")
    parser.add_argument(
        "--tta", action="store_true", help="use test-time augmentation (the config's tta_model)"
    )


def run_command(args: argparse.Namespace) -> int:
    cfg = read_run_config(args)
    cfg.load_from, cfg.resume = None, False
    if args.show_dir:
        create_output_directory(args.show_dir)
    if args.show or args.show_dir:
        cfg.default_hooks.visualization.update(
            enable=True, draw_gt=True, draw_pred=True, show=args.show, wait_time=args.wait_time
        )
        cfg.visualizer.save_dir = args.show_dir
    if args.tta:
        if "tta_model" not in cfg:
            raise InputError("this config has no tta_model. For several scales, see model.scales")
        cfg.test_dataloader.dataset.pipeline = cfg.tta_pipeline
        cfg.model = cfg.tta_model | dict(module=cfg.model)
    if args.save_preds:
        output_path = Path(cfg.work_dir, f"{Path(args.checkpoint).name}_predictions.pkl")
        check_writable(output_path)
        evaluator = cfg.test_evaluator
        metrics = evaluator if isinstance(evaluator, list) else [evaluator]
        writer = dict(type="SavePredictions", out_file_path=str(output_path))
        cfg.test_evaluator = [*metrics, writer]
    with explain_config_errors(cfg):
        runner = _TestRunner.from_cfg(cfg)
        model = runner.model
        while hasattr(model, "module"):  # Unwrap the distributed and test-time wrappers.
            model = model.module
        load_weights(model, args.checkpoint)
        runner.test()
    return 0
