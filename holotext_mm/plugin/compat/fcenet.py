"""Patch that lets FCEHead use any postprocessor.

FCEHead passes its `fourier_degree` to the postprocessor, but only FCEPostprocessor accepts it.
"""

import functools
from typing import Any

from mmocr.models.textdet.heads import FCEHead
from mmocr.registry import MODELS

_original_init = FCEHead.__init__


@functools.wraps(_original_init)
def _init_with_any_postprocessor(self: FCEHead, *args: Any, **kwargs: Any) -> None:
    postprocessor_cfg = dict(kwargs.get("postprocessor") or {})  # MMOCR mutates the original.
    try:
        _original_init(self, *args, **kwargs)
    except TypeError as error:
        if not postprocessor_cfg or "fourier_degree" not in str(error):
            raise
        del kwargs["postprocessor"]
        _original_init(self, *args, **kwargs)
        postprocessor_cfg.pop("fourier_degree", None)
        self.postprocessor = MODELS.build(postprocessor_cfg)


FCEHead.__init__ = _init_with_any_postprocessor
