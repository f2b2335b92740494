"""`holotext draw_stages`: draw every stage of a model for one image, at a single scale."""

import argparse
from pathlib import Path

import numpy as np
from mmengine.registry import init_default_scope
from mmocr.registry import MODELS
from PIL import Image

from holotext_mm.cli.experiment import add_config_arguments, read_config
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import check_writable
from holotext_mm.io.image_writing import write_image
from holotext_mm.method.multiscale.tiles import predict_maps, rescale_image
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from holotext_mm.method.validation import check_value_integer
from holotext_mm.plugin.engine.checkpoints import load_weights
from holotext_mm.plugin.engine.config_errors import explain_config_errors
from holotext_mm.plugin.models.detector import HolisticTextDetector
from holotext_mm.scoring.drawing import load_stored_pixels
from holotext_mm.visualization.panels import Panels, draw_panel_grid
from holotext_mm.visualization.stages import draw_stage_panels

TILE_STEP = 1152  # Pixels between the origins of adjacent tiles.
TILE_HALO = 96  # Pixels of context on each side of a tile.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("checkpoint", help="the checkpoint file")
    parser.add_argument("image", help="the input image")
    parser.add_argument("out", type=Path, help="the output image")
    parser.add_argument(
        "--side",
        type=int,
        default=960,
        help="downscale the image so that its longer side is at most this many pixels "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--columns", type=int, default=4, help="panels per row (default: %(default)s)"
    )
    parser.add_argument(
        "--width", type=int, default=480, help="panel width in pixels (default: %(default)s)"
    )


def run_command(args: argparse.Namespace) -> int:
    check_value_integer("--side", args.side, low=1)
    check_value_integer("--columns", args.columns, low=1)
    check_value_integer("--width", args.width, low=1)
    if Image.registered_extensions().get(args.out.suffix.lower()) not in Image.SAVE:
        raise InputError(f"out must have an image suffix such as .png, got {args.out}")
    check_writable(args.out)
    image = np.array(load_stored_pixels(args.image))
    model = _load_model(args)
    scale = min(args.side / max(image.shape[:2]), 1)
    panels = _draw_model_stages(model, rescale_image(image, scale))
    write_image(draw_panel_grid(panels, args.columns, args.width), args.out, sync=True)
    return 0


def _load_model(args: argparse.Namespace) -> HolisticTextDetector:
    cfg = read_config(args.config, args.cfg_options)
    init_default_scope("mmocr")
    with explain_config_errors(cfg):
        model = MODELS.build(cfg.model).eval()
    if not isinstance(model, HolisticTextDetector):
        raise InputError(f"model must be a HolisticTextDetector, got {type(model).__name__}")
    load_weights(model, args.checkpoint)
    return model


def _draw_model_stages(model: HolisticTextDetector, image: np.ndarray) -> Panels:
    pipeline = model.pipeline
    maps = predict_maps(model.run_network, image, TILE_STEP, TILE_HALO)
    refiner = pipeline.refiner
    if refiner is not None and not isinstance(refiner, BackgroundSuppression):
        maps, refiner = refiner(maps), None  # A custom refiner exposes no intermediate stages.
    panels = draw_stage_panels(maps, pipeline.decoder, refiner)
    height, width = image.shape[:2]
    return {title: panel[:height, :width] for title, panel in panels.items()}  # Crop the padding.
