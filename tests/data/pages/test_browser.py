"""The labels of HTML that Chromium renders."""

import pytest

from holotext_mm.data.pages.browser import find_chromium, open_browser
from holotext_mm.data.pages.sources import read_corpus
from holotext_mm.data.pages.web import generate_web_page
from holotext_mm.data.render.random_source import RandomSource
from holotext_mm.method.geometry.polygons import compute_angles
from tests.support.page_labels import assert_labels_fit_ink, get_word_texts
from tests.support.page_sources import page_source_root  # noqa: F401

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(find_chromium() is None, reason="requires Chromium"),
]


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


def test_render_page_labels_visible_words_and_lines(browser):
    html = """<body style="font:20px/1 sans-serif"><div>Due <b>-1,204</b>.50</div>
        <div style="display:flex;gap:8px"><div>gypsy</div><div>7</div></div>
        <div style="color:white">invisible</div>"""
    page = browser.render_page(html, 300, 120)
    assert get_word_texts(page) == ["Due", "-1,204.50", "gypsy", "7"]
    assert len(page.lines) == 3
    assert_labels_fit_ink(page)


def test_render_page_excludes_trailing_letter_spacing_in_both_writing_modes(browser):
    html = """<body style="font:20px/1 sans-serif"><div style="letter-spacing:1em">NAME</div>
        <div style="writing-mode:vertical-rl;letter-spacing:.5em;margin:20px">DATE</div>"""
    page = browser.render_page(html, 300, 220)
    assert get_word_texts(page) == ["NAME", "DATE"]
    assert compute_angles(page.lines) == pytest.approx([0, 90], abs=0.1)
    assert_labels_fit_ink(page)


def test_generated_web_pages_have_labeled_words(browser, page_source_root):  # noqa: F811
    corpus = read_corpus(page_source_root, "train")
    for seed in range(12):
        assert get_word_texts(browser.render_page(*generate_web_page(RandomSource(seed), corpus)))
