"""Helpers for the redaction tests."""

import re

import numpy as np

from holotext_mm import Reading, Result
from holotext_mm.io.images import Page
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.redaction.lattice import Break, Lattice, SourceLine
from holotext_mm.redaction.page_matches import PageMatches
from holotext_mm.redaction.search import DocumentSearch
from tests.support.shapes import make_box


def crop_box(image, polygon):
    """Return the view of `image` inside an axis-aligned flat polygon."""
    left, top, _, _, right, bottom = map(round, polygon[:6])
    return image[top:bottom, left:right]


def build_lattice(text, line_break=Break.WRAP, alternatives=None):
    """Return the lattice of `text`. `alternatives` maps a character to its runner-ups."""
    lines = [
        SourceLine(line, [None] * len(line), [(alternatives or {}).get(char, "") for char in line])
        for line in text.split("\n")
    ]
    return Lattice([(line_break, line) for line in lines])


def lay_out_text(rows):
    """Return a Reading of (x, y, text) lines in a 10 by 20 pixel grid font, without a network."""
    words, lines, texts = [], [], {}

    def build_instance(x, y, length):
        boxes = [make_box(x + 10 * index + 5, y + 10, 10, 20) for index in range(length)]
        return TextInstance(make_box(x + 5 * length, y + 10, 10 * length, 20), 0.9, np.array(boxes))

    for x, y, text in rows:
        lines.append(build_instance(x, y, len(text)))
        for word in re.finditer(r"\S+", text):
            words.append(build_instance(x + 10 * word.start(), y, len(word[0])))
            texts[tuple(words[-1].polygon.mean(0).round())] = word[0]
    width, height = np.concatenate([line.polygon for line in lines]).max(0).astype(int) + 20
    result = Result(np.full((height, width, 3), 255, np.uint8), Layout(words, lines))

    def list_glyphs(word):
        text = texts[tuple(word.polygon.mean(0).round())]
        return [Glyph(char, 1.0, 0, not index) for index, char in enumerate(text)]

    return Reading(result, [list(map(list_glyphs, line.words)) for line in result.lines])


def search_readings(readings, match=None, preset=None):
    """Return the PageMatches of each page of a document."""
    pages = [(Page(None, reading.image, 1), PageMatches([reading], None)) for reading in readings]
    return [matches for _, matches in DocumentSearch(match, preset).search_pages(pages)]
