"""Unique names for output files."""

from holotext_mm.io.output_names import UniqueNames


def test_allocate_name_numbers_duplicates_case_insensitively():
    names = UniqueNames()
    allocated = [names.allocate_name(stem) for stem in ("a", "a-2", "A", "b", "a-2")]
    assert allocated == ["a", "a-2", "A-3", "b", "a-2-2"]


def test_find_unused_name_does_not_reserve_the_name():
    names = UniqueNames()
    names.reserve_name("a")
    assert [names.find_unused_name("a") for _ in range(2)] == ["a-2", "a-2"]
