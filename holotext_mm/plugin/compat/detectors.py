"""Patches that run hooks while one of MMOCR's text detectors is constructed.

MMOCR passes neither the shapes of the input features to a head, nor the head to its
postprocessor. `plugin.models.connection` registers a hook that supplies both.
"""

import functools
from collections.abc import Callable
from typing import Any

from mmocr.models.textdet.detectors import SingleStageTextDetector
from mmocr.models.textdet.detectors.base import BaseTextDetector

PostInitHook = Callable[[SingleStageTextDetector], None]
ConfigFilter = Callable[[dict[str, Any]], dict[str, Any]]

_preprocessor_config_filters: list[ConfigFilter] = []
_post_init_hooks: list[PostInitHook] = []
_original_base_init = BaseTextDetector.__init__
_original_init = SingleStageTextDetector.__init__


def register_post_init_hook(hook: PostInitHook) -> None:
    """Call `hook(detector)` at the end of every `SingleStageTextDetector.__init__`."""
    _post_init_hooks.append(hook)


def register_preprocessor_config_filter(config_filter: ConfigFilter) -> None:
    """Pass the `data_preprocessor` config of every text detector through `config_filter`."""
    _preprocessor_config_filters.append(config_filter)


@functools.wraps(_original_base_init)
def _init_with_filtered_config(
    self: BaseTextDetector, data_preprocessor: Any = None, *args: Any, **kwargs: Any
) -> None:
    if isinstance(data_preprocessor, dict):
        for filter_config in _preprocessor_config_filters:
            data_preprocessor = filter_config(data_preprocessor)
    _original_base_init(self, data_preprocessor, *args, **kwargs)


@functools.wraps(_original_init)
def _init_and_run_hooks(self: SingleStageTextDetector, *args: Any, **kwargs: Any) -> None:
    _original_init(self, *args, **kwargs)
    for hook in _post_init_hooks:
        hook(self)


BaseTextDetector.__init__ = _init_with_filtered_config
SingleStageTextDetector.__init__ = _init_and_run_hooks
