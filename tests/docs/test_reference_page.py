"""docs/reference.md is complete and up to date."""

import inspect

import pytest

from tools import reference


def test_page_matches_docstrings():
    assert reference.REFERENCE_PATH.read_text("utf-8") == reference.render_reference_page()


def test_every_option_has_a_description():
    undocumented = [
        f"{name}.{option}"
        for components in reference.find_components().values()
        for name, component in components.items()
        if inspect.isclass(component)
        for option, (_, description) in reference.find_options(component).items()
        if not description
    ]
    assert undocumented == []


@pytest.mark.parametrize(
    ("name", "option", "default"),
    [("GraphPartitionPostprocessor", "word_dip", "`0.0`"), ("VGG16", "frozen_stages", "`0`")],
)
def test_options_include_defaults_of_constructor_and_decoder(name, option, default):
    component = reference.find_components()["Models"][name]
    assert reference.find_options(component)[option][0] == default
