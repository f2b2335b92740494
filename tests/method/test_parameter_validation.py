"""The shared parameter checks, and their use by both papers' components."""

import math

import pytest

from holotext_mm.errors import InputError
from holotext_mm.method.holistic.decoder import GraphPartition
from holotext_mm.method.suppression.lines import LineFormation
from holotext_mm.method.suppression.refiner import BackgroundSuppression
from holotext_mm.method.validation import check_value_range


@pytest.mark.parametrize(
    ("component_class", "name", "value", "allowed"),
    [
        (GraphPartition, "bridge", -1, "an integer >= 0"),
        (GraphPartition, "bridge", 2.5, "an integer >= 0"),
        (GraphPartition, "grow", 0, "a number > 0"),
        (GraphPartition, "grow", math.inf, "a number > 0"),
        (GraphPartition, "short_doubt", -8, "a number >= 0"),
        (GraphPartition, "tau", 80, "a number in [0, 1]"),
        (GraphPartition, "eigen_floor", 0, "a number > 0"),
        (GraphPartition, "min_score", math.nan, "a number in [0, 1]"),
        (GraphPartition, "assemble_lines", "no", "True or False"),
        (LineFormation, "max_turn", 120, "a number in [0, 90]"),
        (LineFormation, "min_share", 1.5, "a number in [0, 1]"),
        (LineFormation, "region_thr", "0.4", "a number in [0, 1]"),
        (LineFormation, "main_direction", [], "one of 'combined', 'edge_histogram'"),
        (BackgroundSuppression, "region_thr", -0.1, "a number in [0, 1]"),
        (BackgroundSuppression, "superpixels", 0, "a number > 0"),
        (BackgroundSuppression, "max_patches", 2.5, "an integer >= 0"),
        (BackgroundSuppression, "slic_iterations", 0, "an integer >= 1"),
        (BackgroundSuppression, "mode", "mend", "one of 'repair', 'replace'"),
    ],
)
def test_error_names_component_parameter_range_and_value(component_class, name, value, allowed):
    with pytest.raises(InputError) as error:
        component_class(**{name: value})
    assert str(error.value) == (
        f"{component_class.__name__}: {name} must be {allowed}, got {value!r}"
    )


@pytest.mark.parametrize("bound", [0, 1])
def test_check_value_range_rejects_bound_only_if_excluded(bound):
    check_value_range("ratio", bound, high=1)
    with pytest.raises(InputError, match=rf"ratio must be a number in \(0, 1\), got {bound}"):
        check_value_range("ratio", bound, high=1, include_low=False, include_high=False)
