"""The README's configs that swap one component."""

import re
from operator import attrgetter
from pathlib import Path

import pytest

from holotext_mm.cli.experiment import read_config
from tests.support.config_steps import ROOT, run_environment, train_one_step  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("run_environment")]

SWAP_CONFIGS = re.findall(r"```python\n(# Swap.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("index", "attribute", "expected_type"),
    [
        (0, "backbone", "TimmBackbone"),
        (1, "refiner", "BackgroundSuppression"),
        (2, "pipeline.decoder", "LineFormation"),
    ],
)
def test_readme_swap_config_trains_with_swapped_component(index, attribute, expected_type):
    Path("swap.py").write_text(SWAP_CONFIGS[index].replace('"configs/', f'"{ROOT}/configs/'))
    model = train_one_step(read_config("swap.py"))
    assert type(attrgetter(attribute)(model)).__name__ == expected_type
