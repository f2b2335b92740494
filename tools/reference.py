"""Regenerate docs/reference.md from the docstrings and signatures of the registered components."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import textwrap
from pathlib import Path
from typing import Any

import mmengine.registry
import mmocr.registry

import holotext_mm.plugin
from holotext_mm.io.atomic_write import write_text
from holotext_mm.plugin import registry as plugin_registry

REFERENCE_PATH = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = """\
# Component reference

This page lists every component that a config can name as a `type`, with its options. For example,
this sets the option `word_dip` of the postprocessor:

```python
model = dict(det_head=dict(postprocessor=dict(type="GraphPartitionPostprocessor", word_dip=0.2)))
```

The defaults are those of the classes, and the bundled configs override some of them.
`python tools/reference.py` generates this page from the docstrings.
"""
REGISTRIES_BY_HEADING = {
    "Models": [mmocr.registry.MODELS],
    "Scales and refiners": [mmocr.registry.TASK_UTILS],
    "Datasets": [mmocr.registry.DATASETS, mmengine.registry.FUNCTIONS],
    "Transforms": [mmocr.registry.TRANSFORMS, plugin_registry.TRANSFORMS],
    "Training": [
        mmocr.registry.LOOPS,
        mmocr.registry.OPTIMIZERS,
        mmocr.registry.PARAM_SCHEDULERS,
        mmengine.registry.MODEL_WRAPPERS,
        mmocr.registry.HOOKS,
        plugin_registry.HOOKS,
    ],
    "Evaluation": [mmocr.registry.METRICS],
    "Dataset preparers": [
        mmocr.registry.DATA_OBTAINERS,
        mmocr.registry.DATA_GATHERERS,
        mmocr.registry.DATA_PARSERS,
        mmocr.registry.DATA_PACKERS,
        mmocr.registry.DATA_DUMPERS,
    ],
}
# mmengine or the detector passes these, so a config never sets them.
INJECTED_PARAMETERS = {"self", "params", "optimizer", "epoch_length", "module", "device_ids"}
SECTION_PATTERN = re.compile(r"^(Args|Attributes|Returns|Raises):\n((?:(?: .*)?\n)*)", re.MULTILINE)


def is_defined_here(component: Any) -> bool:
    return component.__module__.startswith("holotext_mm")


def parse_docstring(component: Any) -> tuple[str, dict[str, str]]:
    """Return the description in a Google-style docstring, and the text of each `Args:` entry."""
    docstring = inspect.cleandoc(component.__doc__ or "") + "\n"
    sections = dict(SECTION_PATTERN.findall(docstring))
    entries = re.split(r"\n(?=\S)", textwrap.dedent(sections.get("Args", "")).strip())
    pairs = (" ".join(entry.split()).partition(": ") for entry in entries if entry)
    return SECTION_PATTERN.sub("", docstring).strip(), {name: text for name, _, text in pairs}


def find_defaults(component: type) -> dict[str, str]:
    """Return the default of each constructor parameter, as Markdown."""
    defaults = {}
    parameters = inspect.signature(component).parameters.values()
    for parameter in parameters:
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            is_required = parameter.default is parameter.empty
            defaults[parameter.name] = "required" if is_required else f"`{parameter.default!r}`"
    for field in dataclasses.fields(component) if dataclasses.is_dataclass(component) else ():
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = f"`{field.default_factory()!r}`"
    return defaults


def find_options(component: type) -> dict[str, tuple[str, str]]:
    """Return each option's default and description. An undocumented option has no description."""
    descriptions: dict[str, str] = {}
    own_classes = [base for base in component.__mro__ if is_defined_here(base)]
    for base in own_classes:
        descriptions = parse_docstring(base)[1] | descriptions
    defaults = find_defaults(component)
    has_own_constructor = any("__init__" in vars(base) for base in own_classes)
    options = {
        name: (default, descriptions.get(name, ""))
        for name, default in defaults.items()
        if name in descriptions or (has_own_constructor and name not in INJECTED_PARAMETERS)
    }
    if decoder_type := getattr(component, "DECODER", None):
        return options | find_options(decoder_type)
    for name, text in parse_docstring(component)[1].items():  # Options of a library's base class.
        if name not in INJECTED_PARAMETERS:
            options.setdefault("other keys" if name.startswith("*") else name, ("", text))
    return options


def find_components() -> dict[str, dict[str, Any]]:
    """Return this project's registered components by name, for each heading."""
    # Some modules are imported only when a config selects their scope.
    for module in pkgutil.walk_packages(holotext_mm.plugin.__path__, "holotext_mm.plugin."):
        importlib.import_module(module.name)
    return {
        heading: {
            name: component
            for registry in registries
            for name, component in sorted(registry.module_dict.items())
            if is_defined_here(component)
        }
        for heading, registries in REGISTRIES_BY_HEADING.items()
    }


def format_component(name: str, component: Any) -> str:
    """Return the Markdown section of one component."""
    text = f"### {name}\n\n{parse_docstring(component)[0]}\n"
    options = find_options(component) if inspect.isclass(component) else {}
    if options:
        text += "\n| option | default | effect |\n|---|---|---|\n"
    for option, (default, description) in options.items():
        label = option if " " in option else f"`{option}`"
        text += f"| {label} | {default} | {description.replace('|', '&#124;')} |\n"
    return text


def render_reference_page() -> str:
    """Return the content of docs/reference.md."""
    sections = [INTRODUCTION]
    for heading, components in find_components().items():
        sections.append(f"## {heading}\n")
        sections += [format_component(name, component) for name, component in components.items()]
    return "\n".join(sections)


if __name__ == "__main__":
    write_text(REFERENCE_PATH, render_reference_page())
