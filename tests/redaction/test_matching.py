"""Pattern matching across spaces, line breaks and misrecognized characters."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holotext_mm import InputError
from holotext_mm.redaction import patterns
from holotext_mm.redaction.lattice import Break
from holotext_mm.redaction.matching import find_match_spans
from holotext_mm.redaction.patterns import check_recognizable, compile_pattern
from tests.support.redaction import build_lattice

NESTED_EMAIL_PATTERN = r"\w+([.-]?\w+)*@\w+([.-]?\w+)*(\.\w{2,3})+"


def find_texts(pattern, text, **options):
    lattice = build_lattice(text, **options)
    return [lattice.text[a:b] for a, b in find_match_spans(lattice, compile_pattern(pattern))]


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"\S+@\S+", "to a@b.org now", ["a@b.org"]),
        (r"\d{8,}", "no 1234 5678 9 left", ["1234 5678 9"]),
        (r"\S+@\S+", "Hi there.\nWrite to jo @b, or call", ["jo @b,"]),
        (r"\S+@\S+", "send to jo@\nb by noon", ["jo@\nb"]),
        (r"\S+@\S+", "at chris\nto@exampl\ne.com now", ["chris\nto@exampl\ne.com"]),
        (r"\S+@\S+", "at jane. doe@example. com now", ["jane. doe@example. com"]),
        (r"\S+@\S+", "Dear Jo,\na@b.org\nc@d.org\nLeeds", ["a@b.org", "c@d.org"]),
        (r"[a-z]+\.[a-z]+@x", "to jane.d oe@x now", ["jane.d oe@x"]),
        (NESTED_EMAIL_PATTERN, f"{'a' * 60} @ x, jane.\ndoe@b.com", ["jane.\ndoe@b.com"]),
        ("Jo Doe( Li)?", "ask Jo\nDoe Li", ["Jo\nDoe Li"]),
        (r"\d{8}", "no (1234 5678), 12", ["1234 5678"]),
        ("Jane Doe", "SeeJane\nDoe's file", ["Jane\nDoe"]),
        ("Jane Doe", "ask Ja-\nne\nDoe", ["Ja-\nne\nDoe"]),
        ("Jane Doe", "met Jane\n2 Doe at", ["Jane\n2 Doe"]),
        ("Jane.*Doe", "a Jane b\nc Doe d", ["Jane b\nc Doe"]),
        (r"Jane\sDoe", "ask JaneDoe", ["JaneDoe"]),
        ("marie", "to anne-\nmarie now", ["anne-\nmarie"]),
        ("王小明", "请问王小\n明在吗", ["王小\n明"]),
        (r"\d{16}", "Card:4539 5787 6362 1486 ok", ["4539 5787 6362 1486"]),
        (r"\d{16}", "No. 17 4539-5787-\n6362-1486 ok", ["4539-5787-\n6362-1486"]),
        (r"^\d{8}$", "No 4539 5787 ok", ["4539 5787"]),
        (r"\b\d{20}\b", f"No {' '.join('12' * 10)} ok", [" ".join("12" * 10)]),
        (r"(?<=ID: )\d{4}\b", "ID: 12 3O x", ["12 3O"]),
        ("^Name: .*", "x\nName: Jo\nAge: 3", ["Name: Jo"]),
        ("cat", "music at home", []),
        ("x*", "a b", []),
    ],
)
def test_match_crosses_spaces_and_line_breaks(pattern, text, expected):
    assert find_texts(pattern, text) == expected


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (unicodedata.normalize("NFD", "José"), "to José now", ["José"]),
        ("José", unicodedata.normalize("NFD", "to José now"), ["José"]),
        ("José", "to Jose now", ["Jose"]),
        (r"\d{3}-\d{2}", "is 078–05 and ０７８－０５", ["078-05", "078-05"]),
        ("[a-z]–[a-z]", "is a-b", ["a-b"]),
        ("O’Neill", "O'Neill or ONeill", ["O'Neill", "ONeill"]),
        ("office", "the o\ufb03\u200bce", ["office"]),
        ("Bill", "Bil in Bilbao", ["Bil"]),
        ("Ian Ilves", "by lan 1lves on", ["lan 1lves"]),
        (r"\d{16}", "Visa 41ll llll 1|I1 1O1l ok", ["41ll llll 1|I1 1O1l"]),
        (r"[A-Z]{3}\d", "ref B0X7", ["B0X7"]),
        (r"\d+", "I sold Oil, Total 12", ["12"]),
        ("[a-z]{2}", "10 11", []),
        (r"(?!000)\d{3}", "000", []),
    ],
)
def test_match_allows_unicode_variants_and_lookalikes(pattern, text, expected):
    assert find_texts(pattern, text) == expected


def test_match_uses_runner_up_characters():
    assert find_texts("Hanna", "to Hauna") == []
    assert find_texts("Hanna", "to Hauna", alternatives=dict(u="vn")) == ["Hauna"]
    assert find_texts(r"\d+", "4G7 Go", alternatives=dict(G="6")) == ["4G7"]


def test_number_does_not_continue_in_next_table_row():
    assert find_texts(r"\d{8}", "1234\n5678", line_break=Break.ROW) == []


PATTERN_SOURCES = st.recursive(
    st.sampled_from(["a", "B", "1", " ", ".", r"\d", r"\w", "[^a]", "[a-c1]", r"\b", "^", "$"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(
            [
                *("{}{}", "(?:{}|{})", "(?:{})+{}", "(?:{})*?{}", "(?:{}){{2,3}}{}", "(?i:{}){}"),
                *("(?={}){}", "(?!{}){}", "{}(?<!a){}", "({})?{}", "{}{}{{e}}"),
            ]
        ),
        part,
        part,
    ),
    max_leaves=5,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(PATTERN_SOURCES, st.text("abB1 \n", max_size=12))
def test_every_match_of_re_is_covered(source, text):
    text = re.sub(" +", " ", text)
    spans = find_match_spans(build_lattice(text), compile_pattern(source))
    covered = {index for span in spans for index in range(*span)}
    for match in re.finditer(source, text, re.MULTILINE):
        assert covered.issuperset(range(*match.span()))


def test_compiled_pattern_keeps_flags_and_backreferences():
    assert find_texts(re.compile(r"(\w)\1 b  # Comment", re.I | re.X), "x aAB") == ["aAB"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a{99999999999}", "at most 50000"),
        ("((a{99}){99}){99}", "at most 50000"),
        ("(" * 2000 + "a" + ")" * 2000, "at most 40 deep"),
        ("(" * 60 + "a" + ")" * 60, "at most 40 deep"),
        ("[", "unterminated"),
    ],
    ids=["count", "product", "recursion", "depth", "syntax"],
)
def test_compile_pattern_rejects_invalid_or_oversized_pattern(source, message):
    with pytest.raises(InputError, match=message):
        compile_pattern(source)


def test_exponential_pattern_times_out(monkeypatch):
    monkeypatch.setattr(patterns, "BASE_TIMEOUT", 0.05)
    with pytest.raises(TimeoutError, match="exceeded the timeout"):
        find_texts(r"(a|a)+\1\d", "a" * 60)


@pytest.mark.parametrize(
    ("source", "is_accepted"),
    [("ab–a\n", True), ("[^я]b(?!я)", True), ("[a-z]", True), ("aя", False), ("[aа-я]", False)],
)
def test_check_recognizable_rejects_letters_outside_character_list(source, is_accepted):
    arguments = [compile_pattern(source)], frozenset("ab-")
    if is_accepted:
        check_recognizable(*arguments)
    else:
        with pytest.raises(InputError, match=r"cannot produce: .*я.*--lang"):
            check_recognizable(*arguments)


def test_number_is_not_assembled_from_parts_of_amounts():
    assert find_texts(r"\d{8}", "120.00\n185.50\n300.25", line_break=Break.BOUNDARY) == []
