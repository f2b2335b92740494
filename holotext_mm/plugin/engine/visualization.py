"""The hook behind `holotext test --show` and `--show-dir`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmocr.engine import hooks

from holotext_mm.io.images import read_untransposed_image
from holotext_mm.plugin.registry import HOOKS


@HOOKS.register_module()
class VisualizationHook(hooks.VisualizationHook):
    """Draws labels and detections on the same pixels that the model received.

    MMOCR's hook applies the EXIF orientation, which label coordinates do not, and discards
    transparency. A config selects this hook with `_scope_="holotext_mm.plugin"`.

    Args:
        enable: Whether to draw.
        interval: Draw every this many validation iterations. A test run draws every image.
        score_thr: Smallest score of a drawn detection.
        show: Display each image in a window.
        draw_pred: Draw the detections.
        draw_gt: Draw the labels.
        wait_time: How long to display each image, in seconds.
        backend_args: Ignored. Images are read from local files.
    """

    def after_val_iter(self, runner: Any, batch_idx: int, data_batch: Any, outputs: Any) -> None:
        if self.enable and (step := runner.iter + batch_idx) % self.interval == 0:
            self._draw_samples(runner.visualizer, outputs, step)

    def after_test_iter(self, runner: Any, batch_idx: int, data_batch: Any, outputs: Any) -> None:
        if self.enable:
            self._draw_samples(runner.visualizer, outputs, batch_idx)

    def _draw_samples(self, visualizer: Any, samples: Sequence[Any], step: int) -> None:
        for sample in samples:
            visualizer.add_datasample(
                Path(sample.img_path).stem,
                read_untransposed_image(sample.img_path),
                sample,
                draw_gt=self.draw_gt,
                draw_pred=self.draw_pred,
                show=self.show,
                wait_time=self.wait_time,
                pred_score_thr=self.score_thr,
                step=step,
            )
