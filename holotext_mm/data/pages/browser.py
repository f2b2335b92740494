"""HTML rendered by Chromium and labeled from its layout."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from holotext_mm.data.pages.page import (
    DEFAULT_MAX_WORD_GAP,
    GlyphRun,
    Page,
    compute_ink_map,
    label_page,
)
from holotext_mm.errors import InputError
from holotext_mm.io.images import read_image

CHROMIUM_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = ("--disable-gpu", "--disable-quic", "--disable-background-networking")
# Returns a JSON list of runs [em, isJustified, isVertical, glyphs], in which a glyph is
# [left, top, right, bottom, text]. Left and right come from the glyph's layout box. Top and bottom
# come from its word's ink, because the layout box has the font's height and overlaps other lines.
# The glyphs of a vertical run are given along that run's text axes.
MEASURE_GLYPHS_SCRIPT = """() => {
  const context = document.createElement("canvas").getContext("2d");
  const range = document.createRange(), segmenter = new Intl.Segmenter(), runs = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  let run = null;
  for (let node; (node = walker.nextNode()); ) {
    const style = getComputedStyle(node.parentElement), em = parseFloat(style.fontSize);
    let block = node.parentElement;
    while (getComputedStyle(block).display == "inline") block = block.parentElement;
    range.selectNode(node);
    if (range.getBoundingClientRect().top > innerHeight) continue;
    const isVertical = style.writingMode == "vertical-rl";
    // A glyph's layout box includes the letter spacing that follows it.
    const spacing = parseFloat(style.letterSpacing) || 0;
    context.font = `${style.fontStyle} ${style.fontWeight} ${em}px ${style.fontFamily}`;
    for (const word of node.data.matchAll(/\\S+|\\s/g)) {
      const metrics = context.measureText(word[0]);
      for (const { segment, index } of segmenter.segment(word[0])) {
        range.setStart(node, word.index + index);
        range.setEnd(node, word.index + index + segment.length);
        const rect = range.getBoundingClientRect();
        if (!rect.width || rect.top > innerHeight || rect.left > innerWidth) continue;
        const baseline = isVertical
          ? -rect.left - rect.width / 2
          : rect.top + metrics.fontBoundingBoxAscent;
        if (!run || run.block != block || Math.abs(baseline - run.baseline) > 0.55 * em) {
          run = { block, baseline, glyphs: [] };
          runs.push([em, style.textAlign == "justify", isVertical, run.glyphs]);
        }
        const top = baseline - metrics.actualBoundingBoxAscent;
        const bottom = baseline + metrics.actualBoundingBoxDescent;
        const box = isVertical
          ? [rect.top, baseline - em / 2, rect.bottom - spacing, baseline + em / 2]
          : [rect.left, top, rect.right - spacing, bottom];
        run.glyphs.push([...box, segment]);
      }
    }
  }
  return JSON.stringify(runs);
}"""
HIDE_TEXT_CSS = "* { -webkit-text-fill-color: transparent !important }"


class Browser:
    """Renders and labels HTML in `tab`, a Playwright page. Create one with `open_browser`."""

    def __init__(self, tab: Any) -> None:
        self.tab = tab

    def render_page(self, html: str, width: int, height: int) -> Page:
        """Render `html` in a viewport of `width` x `height` pixels, and label its text."""
        self.tab.set_viewport_size(dict(width=width, height=height))
        self.tab.set_content(html)
        measurements, runs = json.loads(self.tab.evaluate(MEASURE_GLYPHS_SCRIPT)), []
        for em, is_justified, is_vertical, glyphs in measurements:
            glyphs.sort()  # Left to right, also in a right-to-left script.
            boxes = np.array([glyph[:4] for glyph in glyphs], float)
            theta = np.pi / 2 if is_vertical else 0.0
            max_word_gap = DEFAULT_MAX_WORD_GAP * (1.5 if is_justified else 1)
            runs.append(GlyphRun([glyph[4] for glyph in glyphs], boxes, em, theta, max_word_gap))
        image = read_image(self.tab.screenshot())
        self.tab.add_style_tag(content=HIDE_TEXT_CSS)
        return label_page(image, compute_ink_map(image, read_image(self.tab.screenshot())), runs)


def find_chromium() -> str | None:
    """Return the path of a Chromium executable on the PATH, or None."""
    return next(filter(None, map(shutil.which, CHROMIUM_EXECUTABLES)), None)


@contextmanager
def open_browser() -> Iterator[Browser]:
    """Run a headless, offline Chromium for the duration of the context."""
    from playwright.sync_api import sync_playwright

    if (executable := find_chromium()) is None:
        raise InputError("web pages need Chromium on the PATH: sudo apt-get install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)
        yield Browser(browser.new_page(offline=True))
