"""Short messages for misspelled config keys and type names, instead of mmengine's tracebacks."""

import inspect
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mmengine.config import Config
from mmengine.registry import Registry
from mmengine.runner import Runner
from mmocr import registry as mmocr_registry

from holotext_mm.errors import InputError, format_suggestion

REGISTRIES = [value for value in vars(mmocr_registry).values() if isinstance(value, Registry)]
INHERITED_OPTION_ADVICE = (
    " If you changed the type, add _delete_=True beside it to drop the base config's options."
)


def walk_config_dicts(node: Any, prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield every dict under `node` with its key prefix in `--cfg-options` syntax."""
    if isinstance(node, dict):
        yield prefix, node
    if isinstance(node, dict | list | tuple):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from walk_config_dicts(child, f"{prefix}{key}.")


def _get_registered_components() -> dict[str, Any]:
    return {
        name: component
        for registry in REGISTRIES
        for name, component in registry.module_dict.items()
    }


def _get_option_names(component: Any) -> set[str]:
    """Return the constructor parameters of a class, its base classes and its decoder."""
    classes = [*getattr(component, "__mro__", ()), getattr(component, "DECODER", object)]
    return {name for cls in classes for name in inspect.signature(cls.__init__).parameters}


def _describe_config_error(config: dict[str, Any], error_message: str) -> str | None:
    """Name the entry of `config` that caused `error_message`, or return None if none did."""
    components = _get_registered_components()
    if match := re.search(r"unexpected keyword argument '(\w+)'", error_message):
        option = match[1]
        for prefix, entry in walk_config_dicts(config):
            valid_options = _get_option_names(components.get(str(entry.get("type"))))
            if prefix and option in entry.keys() - valid_options:
                suggestion = format_suggestion(option, [*valid_options, *entry])
                other_options = set().union(*map(_get_option_names, components.values()))
                if "type" in entry and option in other_options:
                    suggestion += INHERITED_OPTION_ADVICE
                component_name = entry.get("type", prefix.rstrip("."))
                return f"{prefix}{option}: {component_name} has no such option.{suggestion}"
    if match := re.search(r"([\w.]+) is not in the \S+ registry", error_message):
        type_name = match[1]
        for prefix, entry in walk_config_dicts(config):
            if entry.get("type") == type_name:
                suggestion = format_suggestion(type_name, components)
                advice = suggestion or " Is its module in custom_imports?"
                return f"{prefix}type: no component is registered as {type_name!r}.{advice}"
    return None


@contextmanager
def explain_config_errors(cfg: Config) -> Iterator[None]:
    """Wrap the code that builds the components of `cfg`.

    Warns about top-level keys that look like misspelled `Runner` arguments.

    Raises:
        InputError: `cfg` has an unknown option or an unregistered type. The message gives its key.
    """
    runner_keys = set(inspect.signature(Runner).parameters)
    for key in cfg.keys() - runner_keys:
        # Only a warning, because a config may define variables with any name.
        if isinstance(cfg[key], dict) and (
            suggestion := format_suggestion(key, runner_keys & cfg.keys(), cutoff=0.8)
        ):
            warnings.warn(f"nothing reads the config's entry {key!r}.{suggestion}", stacklevel=1)
    # Exclude the config's variables: overriding a key inside one would have no effect.
    runner_config = {key: value for key, value in cfg.to_dict().items() if key in runner_keys}
    try:
        yield
    except (KeyError, TypeError) as error:
        if (message := _describe_config_error(runner_config, str(error))) is None:
            raise
        raise InputError(message) from error
