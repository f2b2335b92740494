"""The search through cells, columns and pages, on constructed readings."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.redaction import lay_out_text, search_readings

PROSE = "some more words in this line"
SECRETS = [  # The text, and the options that must find it.
    ("4539148803436467", dict(match=r"\d{16}")),
    ("4539148803436467", dict(preset="card")),
    ("GB82WEST12345698765432", dict(preset="iban")),
    ("OrsolyaVantongeren", dict(match="Orsolya Vantongeren")),
    ("jane.doe@example.com", dict(match=r"\S+@\S+")),
]


def list_covered_words(matches):
    remaining = matches.list_remaining_words(matches.build_areas().mask)
    return [word.text for word in matches.reading.words if word not in remaining]


def stack_lines(x, y, lines):
    return [(x, y + 24 * row, text) for row, text in enumerate(lines)]


def arrange_in_paragraph(parts):
    return [stack_lines(20, 20, [f"{PROSE} {parts[0]}", *parts[1:-1], f"{parts[-1]} {PROSE}"])]


def arrange_beside_line_numbers(parts):
    [rows] = arrange_in_paragraph(parts)
    return [[(x + 60, y, text) for x, y, text in rows] + stack_lines(10, 20, "123456"[: len(rows)])]


def arrange_in_cell(parts):
    bottom = 70 + 24 * len(parts)
    rows = [(x, 20, text) for x, text in [(20, "Row"), (120, "Customer"), (420, "City")]]
    rows += [(20, 60, "one"), *stack_lines(120, 60, parts), (420, 60, "Leeds")]
    return [[*rows, (20, bottom, "two"), (120, bottom, "Tom"), (420, bottom, "York")]]


def arrange_across_columns(parts):
    left = stack_lines(20, 20, [PROSE] * 4 + [f"{PROSE[len(parts[0]) + 1 :]} {parts[0]}".strip()])
    return [left + stack_lines(360, 20, [*parts[1:-1], f"{parts[-1]} here", *[PROSE] * 3])]


def arrange_across_pages(parts):
    [rows] = arrange_in_paragraph(parts)
    return [rows[:1], rows[1:]]


def arrange_in_adjacent_cells(parts):
    return [[(20, 20, "Code:"), *((120 + 260 * i, 20, part) for i, part in enumerate(parts))]]


def arrange_with_spaces(parts):
    return [[(20, 20, f"Code: {' '.join(parts)}; {PROSE}")]]


WRAPPING_LAYOUTS = [
    *(arrange_in_paragraph, arrange_beside_line_numbers, arrange_in_cell),
    *(arrange_across_columns, arrange_across_pages),
]


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.sampled_from(SECRETS), st.data())
def test_secret_is_found_however_it_is_wrapped_spaced_or_put_in_cells(secret, data):
    text, options = secret
    layouts = WRAPPING_LAYOUTS
    if "@" not in text:  # \S+ has no fixed length that could tell a space in it from its end.
        layouts = [*layouts, arrange_in_adjacent_cells, arrange_with_spaces]
    cuts = data.draw(st.sets(st.integers(1, len(text) - 1), min_size=1, max_size=4))
    parts = [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text)])]
    readings = map(lay_out_text, data.draw(st.sampled_from(layouts))(parts))
    covered = [
        word for page in search_readings(readings, **options) for word in list_covered_words(page)
    ]
    for part in parts:
        covered.remove(part if part in covered else f"{part};")
    assert len(covered) <= 4


def test_match_continues_below_cell_that_shares_its_line_with_next_cell():
    rows = [(20, 20, "maria.gonzalez@ex  open"), (20, 44, "ample.net")]
    [matches] = search_readings([lay_out_text(rows)], r"\S+@\S+")
    assert list_covered_words(matches) == ["maria.gonzalez@ex", "ample.net"]


def test_match_skips_footer_and_header_at_page_break():
    first = [*stack_lines(20, 20, [PROSE, "the card is 4539 1488"]), (120, 200, "Page one")]
    second = [(20, 10, "Statement"), *stack_lines(20, 90, ["0343 6467 and it expires", PROSE])]
    pages = search_readings([lay_out_text(first), lay_out_text(second)], r"\d{16}")
    assert list(map(list_covered_words, pages)) == [["4539", "1488"], ["0343", "6467"]]
    assert [match.text for page in pages for match in page.list_matches()] == [
        "4539 1488\n0343 6467"
    ] * 2


def test_number_does_not_match_down_column_of_full_rows():
    cells = [(20, "Rent"), (200, "20240102"), (400, "paid")]
    rows = [(x, 20 + 30 * row, text) for row in range(5) for x, text in cells]
    [matches] = search_readings([lay_out_text(rows)], r"\d{16}")
    assert matches.list_matches() == []


def test_match_continues_in_next_of_two_short_columns():
    left = stack_lines(20, 20, ["of next month and", "the form", "to our office 4897"])
    right = stack_lines(320, 20, ["7766 6417 7964 send", "the signed form"])
    [matches] = search_readings([lay_out_text(left + right)], r"\d{16}")
    assert sorted(list_covered_words(matches)) == ["4897", "6417", "7766", "7964"]
