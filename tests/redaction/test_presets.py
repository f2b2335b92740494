"""The built-in patterns and their checksums."""

import pytest

from holotext_mm import InputError, Redactor
from holotext_mm.redaction.presets import Preset
from tests.support.redaction import build_lattice

EXAMPLES = dict(
    email=["a.b+c@d-e.org", "jo@mail.\nexample.co.uk", "jo,doe@example,com", "иван@пример.рф"],
    phone=["+44 20 7946 0958", "(415) 555-0132", "415.555.\n0132", "030 1234567", "555-0132"],
    card=[
        *("4111 1111 1111 1111", "4111-11\n11-1111-1111", "3782 822463 10005", "4111111111111111"),
        *("41ll 1111 1111 1111", " ".join("4111111111111111"), "4 1 1 1 1111111 11 1 11"),
    ],
    iban=["GB82 WEST 1234 5698\n7654 32", "DE89 37O4 0044 0532 0130 00", "NO9386011117947"],
)
COUNTEREXAMPLES = dict(
    email=["2 @ 3.50 each. Total", "@handle"],
    phone=["01.02.2024 12", "1,200.00 2024-01-02", "12345"],
    card=["4111 1111 1111 1112", "411.11 111.11 111.111"],
    iban=["DE89 3704 0044 0532 0130 01", "DE89 3704 0044"],
)


def find_texts(name, text, **options):
    return [text[a:b] for a, b in Preset(name).find_spans(build_lattice(text, **options))]


@pytest.mark.parametrize("name", EXAMPLES)
def test_preset_matches_valid_values_only(name):
    for value in EXAMPLES[name]:
        assert find_texts(name, f"Use {value} Today") == [value]
    for value in COUNTEREXAMPLES[name]:
        assert find_texts(name, f"Use {value} Today") == []


def test_checksum_accepts_runner_up_digit():
    number = "4111 1111 1111 1117"
    assert find_texts("card", number, alternatives={"7": "1"}) == [number]


@pytest.mark.parametrize("preset", ["ssn", "email,", []])
def test_redactor_rejects_unknown_preset(preset):
    with pytest.raises(InputError, match="preset must be among email, phone, card, iban"):
        Redactor(preset=preset)
