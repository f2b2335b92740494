"""Child registries for components that have the same name as one of MMOCR's.

A config selects them with `_scope_="holotext_mm.plugin"`. For that scope, mmengine imports this
module and then the `locations`. The inferencers look for a transform named LoadImageFromFile,
so our loader cannot be registered under another name.
"""

from mmengine.registry import Registry
from mmocr import registry as mmocr_registry

SCOPE = "holotext_mm.plugin"
TRANSFORMS = Registry(
    "transform",
    parent=mmocr_registry.TRANSFORMS,
    scope=SCOPE,
    locations=[f"{SCOPE}.compat.inferencers"],
)
HOOKS = Registry(
    "hook", parent=mmocr_registry.HOOKS, scope=SCOPE, locations=[f"{SCOPE}.engine.visualization"]
)
