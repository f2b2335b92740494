"""Every patch of MMOCR 1.0.1, mmengine, mmcv, torch and NumPy.

Most of them let MMOCR run on current torch and NumPy without compiled operators. Importing a
module applies its patches. `inferencers` is imported on demand by `plugin.registry`.

This package imports nothing else from the plugin. Where a patch needs logic from a higher layer,
that layer registers a callback (`detectors`, `inferencer_weights`).
"""

from holotext_mm.plugin.compat import dependencies  # isort: skip  # First: MMOCR's models need it.
from holotext_mm.plugin.compat import (
    checkpoint_loader,
    cpu,
    detectors,
    fcenet,
    inferencer_weights,
    textsnake,
)
