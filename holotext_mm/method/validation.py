"""Parameter checks. Each InputError names the parameter, its allowed range and the value received.

The `check_value_*` functions take a name and a value. The others take a component and the names
of its attributes, and prefix the message with the component's class name.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

from holotext_mm.errors import InputError


def _format_range(low: float, high: float, include_low: bool, include_high: bool) -> str:
    if high == math.inf:
        return f"{'>=' if include_low else '>'} {low}"
    return f"in {'[' if include_low else '('}{low}, {high}{']' if include_high else ')'}"


def _qualify_name(component: object, name: str) -> str:
    return f"{type(component).__name__}: {name}"


def check_value_range(
    name: str,
    value: Any,
    low: float = 0,
    high: float = math.inf,
    include_low: bool = True,
    include_high: bool = True,
) -> None:
    """Raise InputError unless `value` is a real number between `low` and `high`.

    Args:
        name: The parameter's name, for the message.
        value: The value received. NaN is rejected.
        low: The lower bound.
        high: The upper bound.
        include_low: Whether `low` itself is allowed.
        include_high: Whether `high` itself is allowed.
    """
    if isinstance(value, Real):
        number = float(value)
        is_above_low = number >= low if include_low else number > low
        is_below_high = number <= high if include_high else number < high
        if is_above_low and is_below_high:
            return
    allowed_range = _format_range(low, high, include_low, include_high)
    raise InputError(f"{name} must be a number {allowed_range}, got {value!r}")


def check_value_integer(name: str, value: Any, low: float = 0, high: float = math.inf) -> None:
    """Raise InputError unless `value` is an integer in [low, high]."""
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        allowed_range = _format_range(low, high, include_low=True, include_high=True)
        raise InputError(f"{name} must be an integer {allowed_range}, got {value!r}")


def check_value_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise InputError unless `value` is one of `choices`."""
    if value not in list(choices):  # A list, because `value` may be unhashable.
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_range(
    component: object,
    *names: str,
    low: float = 0,
    high: float = math.inf,
    include_low: bool = True,
    include_high: bool = True,
) -> None:
    """Apply `check_value_range` to each named attribute of `component`."""
    for name in names:
        value = getattr(component, name)
        qualified_name = _qualify_name(component, name)
        check_value_range(qualified_name, value, low, high, include_low, include_high)


def check_positive(component: object, *names: str) -> None:
    """Raise InputError unless each named attribute of `component` is finite and above 0."""
    check_range(component, *names, include_low=False, include_high=False)


def check_integer(component: object, *names: str, low: float = 0, high: float = math.inf) -> None:
    """Apply `check_value_integer` to each named attribute of `component`."""
    for name in names:
        check_value_integer(_qualify_name(component, name), getattr(component, name), low, high)


def check_choice(component: object, name: str, choices: Collection[Any]) -> None:
    """Apply `check_value_choice` to the attribute `name` of `component`."""
    check_value_choice(_qualify_name(component, name), getattr(component, name), choices)


def check_boolean(component: object, *names: str) -> None:
    """Raise InputError unless each named attribute of `component` equals True or False."""
    for name in names:
        if (value := getattr(component, name)) not in (True, False):
            qualified_name = _qualify_name(component, name)
            raise InputError(f"{qualified_name} must be True or False, got {value!r}")
