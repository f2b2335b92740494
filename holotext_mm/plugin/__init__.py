"""Importing this package registers every component with MMOCR."""

from holotext_mm.plugin import compat  # isort: skip  # First: MMOCR does not import without it.
from holotext_mm.plugin.data import (
    augmentation,
    collation,
    datasets,
    images,
    loading,
    rendered,
    replay,
    scan_degradation,
    targets,
    unlabeled,
)
from holotext_mm.plugin.engine import (
    checkpoint_hooks,
    checkpoints,
    distillation_hook,
    loop,
    optimizer,
    scheduler,
)
from holotext_mm.plugin.evaluation import metrics, predictions
from holotext_mm.plugin.models import (
    backbones,
    detector,
    distillation,
    heads,
    kernel_loss,
    losses,
    necks,
    postprocessors,
)
