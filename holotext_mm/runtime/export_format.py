"""The JSON metadata with which an exported ONNX file describes its detection pipeline.

    {"format": 6, "system": {"scales": {"type": "AdaptiveScales", ...}, "decoder": {...}}}

"system" has a "refiner" too if the model has one. Each component is stored as its class name and
all of its dataclass fields. To rename a class or a field, or to add a field whose default changes
the output, increment FORMAT_VERSION and add a step to `export_migration`.
"""

import dataclasses
import json
from typing import Any

from holotext_mm.errors import InputError
from holotext_mm.method.cores.decoder import KernelExpansion
from holotext_mm.method.multiscale.adaptive import AdaptiveScales
from holotext_mm.method.pipeline import DetectionPipeline
from holotext_mm.runtime.export_migration import migrate_components

METADATA_KEY = "holotext"  # In the ONNX file's `metadata_props`.
FORMAT_VERSION = 6


def serialize_pipeline(pipeline: DetectionPipeline) -> str:
    """Return the metadata JSON. It lists every option, so a later default cannot affect it."""
    components = {
        role: dict(type=type(component).__name__, **dataclasses.asdict(component))
        for role, component in vars(pipeline).items()
        if component is not None
    }
    return json.dumps(dict(format=FORMAT_VERSION, system=components))


def deserialize_pipeline(metadata_json: str, model_path: str) -> DetectionPipeline:
    """Build the pipeline that metadata of the current or any earlier format describes.

    Args:
        metadata_json: The value stored under METADATA_KEY.
        model_path: The path of the ONNX file, for error messages.

    Raises:
        InputError: The format is newer than FORMAT_VERSION.
    """
    metadata = json.loads(metadata_json)
    format_version = metadata["format"]
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"{model_path} needs a newer holotext-mm: it has export format {format_version}, "
            f"and this version reads formats 1 to {FORMAT_VERSION}"
        )
    components = metadata["system"]
    migrate_components(components, format_version)
    return DetectionPipeline(
        **{role: _build_component(options) for role, options in components.items()}
    )


def _build_component(options: dict[str, Any]) -> Any:
    type_name = options.pop("type")
    for component_type in AdaptiveScales, KernelExpansion:
        if type_name == component_type.__name__:
            return component_type(**options)
    # The registry imports the papers' methods and SciPy, which the bundled models do not need.
    from holotext_mm.method.registry import COMPONENTS

    return COMPONENTS[type_name](**options)
