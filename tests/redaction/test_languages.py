"""Redaction of pages that mix scripts."""

import pytest

from holotext_mm import Redactor
from holotext_mm.io.images import Page
from holotext_mm.recognition import line_recognition
from holotext_mm.recognition.line_crops import recognize_lines
from tests.support.redaction import lay_out_text, search_readings
from tests.support.script_pages import draw_rows, require_tesseract


@pytest.mark.parametrize("selects_tesseract", [False, True])
def test_both_scripts_match_whichever_recognizer_is_selected(monkeypatch, selects_tesseract):
    def recognize_with_one(recognizer, tesseract, image, lines):
        return recognize_lines(tesseract if selects_tesseract else recognizer, image, lines)

    require_tesseract("rus")
    monkeypatch.setattr(line_recognition, "recognize_multilingual_lines", recognize_with_one)
    patterns = ["Иван Петров", "IBAN"]
    redactor = Redactor(threads=1, lang="rus+eng", match=patterns)
    page = Page(None, draw_rows(["Signed for Иван Петров today", "IBAN"]), 1)
    [redacted] = redactor.redact_pages([(page, redactor.analyze_page(page))])
    assert [match.pattern for match in redacted.matches] == patterns


@pytest.mark.parametrize(("pattern", "text"), [("Home", "Ноте"), ("TONY", "ΤΟΝΥ")])
def test_latin_pattern_matches_lookalikes(pattern, text):
    [matches] = search_readings([lay_out_text([(10, 10, f"to {text} now")])], pattern)
    assert [match.text for match in matches.list_matches()] == [text]
