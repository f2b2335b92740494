"""Convert recognition results to OCRmyPDF's element tree, from which it draws invisible text.

This module requires the `pdf` extra, so import it lazily.
"""

import itertools
import math
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import ocrmypdf
from ocrmypdf import Baseline, BoundingBox, OcrClass, OcrElement
from ocrmypdf.font import MultiFontManager
from ocrmypdf.fpdf_renderer import Fpdf2PdfRenderer

from holotext_mm.io.resolution import DEFAULT_DPI
from holotext_mm.method.geometry.polygons import compute_center_line, measure_polygon
from holotext_mm.recognition.image_pdf import reduce_color_depth, select_page_dpi
from holotext_mm.recognition.page_elements import iterate_nonempty_words

if TYPE_CHECKING:
    from holotext_mm.recognition.results import ReadBlock, Reading, ReadLine

FONT_DIRECTORY = Path(ocrmypdf.__file__).with_name("data")
# The following are in line heights. The first two make a viewer's selection as tall as the line.
FONT_SIZE = 0.75
BASELINE_OFFSET = 0.28  # Below the center line.
# Poppler and PDF.js split words on a sloped baseline. A skewed or curved line is therefore drawn
# as several axis-aligned runs of words, and only a steep word gets a sloped baseline.
MAX_RUN_EXTENT = 1.6  # The extent of a run across the nearest axis.
MAX_UNSLOPED_WORD_EXTENT = 2.0


class _PositionedWord(NamedTuple):
    """A word whose points are complex numbers, x + yj, in pixels."""

    text: str
    confidence: float | None
    has_trailing_space: bool
    polygon: np.ndarray  # (N,)
    start: complex  # Of its center line.
    end: complex


def build_page_element(reading: "Reading", dpi: float) -> OcrElement:
    """Return the `ocr_page` element of `reading`, whose image has a resolution of `dpi`."""
    paragraphs = [
        OcrElement(OcrClass.PARAGRAPH, children=list(_generate_line_elements(block)))
        for block in reading.blocks
        if block.text
    ]
    page_box = BoundingBox(0, 0, reading.width, reading.height)
    return OcrElement(OcrClass.PAGE, page_box, children=paragraphs, dpi=dpi)


def write_pdf_page(page: OcrElement, output_path: Path, image_path: Path | None = None) -> None:
    """Write a one-page PDF with the invisible text of `page`, and optionally an image over it."""
    fonts = MultiFontManager(FONT_DIRECTORY)
    Fpdf2PdfRenderer(page, page.dpi or DEFAULT_DPI, fonts, image=image_path).render(output_path)


def encode_searchable_page(reading: "Reading") -> bytes:
    """Return a one-page PDF with the losslessly compressed image and the text of `reading`."""
    dpi = max(select_page_dpi(reading.dpi, reading.width, reading.height))
    with tempfile.TemporaryDirectory() as directory:
        image_path, pdf_path = Path(directory, "page.png"), Path(directory, "page.pdf")
        reduce_color_depth(reading.image).save(image_path, compress_level=1)
        write_pdf_page(build_page_element(reading, dpi), pdf_path, image_path)
        return pdf_path.read_bytes()


def _generate_line_elements(block: "ReadBlock") -> Iterator[OcrElement]:
    drop_cap = ""  # It is drawn as a part of the next word, so that a search finds that word.
    for line in filter(lambda line: line.text, block.lines):
        if line.is_drop_cap and line.text != block.text:
            drop_cap = line.text
            continue
        words = list(_locate_words(line))
        if not words:
            continue
        words[0], drop_cap = words[0]._replace(text=drop_cap + words[0].text), ""
        line_height = max(measure_polygon(line.polygon)[1], 1)
        for run in _split_into_runs(words, line_height):
            yield _build_line_element(run, line_height)


def _convert_to_complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]


def _locate_words(line: "ReadLine") -> Iterator[_PositionedWord]:
    for word, has_trailing_space in iterate_nonempty_words(line):
        start, end = _convert_to_complex(compute_center_line(word.polygon)[[0, -1]])
        polygon = _convert_to_complex(word.polygon)
        yield _PositionedWord(word.text, word.confidence, has_trailing_space, polygon, start, end)


def _find_nearest_axis(words: Sequence[_PositionedWord]) -> complex:
    """Return the axis direction (1, 1j, -1 or -1j) that is nearest to the reading direction."""
    direction = sum(word.end - word.start for word in words)
    return max((1, 1j, -1, -1j), key=lambda axis: (direction / axis).real)


def _compute_cross_range(words: Sequence[_PositionedWord]) -> tuple[float, float]:
    """Return the top and bottom of `words` after their nearest axis is rotated to horizontal."""
    offsets = (np.concatenate([word.polygon for word in words]) / _find_nearest_axis(words)).imag
    return float(offsets.min()), float(offsets.max())


def _split_into_runs(
    words: Sequence[_PositionedWord], line_height: float
) -> list[list[_PositionedWord]]:
    """Split a line into runs of consecutive words that can share an axis-aligned baseline."""
    runs = [[words[0]]]
    for previous, word in itertools.pairwise(words):
        top, bottom = _compute_cross_range([*runs[-1], word])
        # OCRmyPDF appends a space to each run, except in Chinese and Japanese.
        is_unspaced_script = unicodedata.east_asian_width(previous.text[-1]) in "WF"
        can_split = previous.has_trailing_space or is_unspaced_script
        if can_split and bottom - top > MAX_RUN_EXTENT * line_height:
            runs.append([])
        runs[-1].append(word)
    return runs


def _build_line_element(words: Sequence[_PositionedWord], line_height: float) -> OcrElement:
    """Build the `ocr_line` element of one run.

    OCRmyPDF takes the font size from the distance between the baseline and the top of the line's
    box, and each word's start and length from the word's box.
    """
    axis = _find_nearest_axis(words)
    # Until they are multiplied by `axis`, points are in a frame in which the text runs rightward.
    starts, ends = (np.array([(word.start, word.end) for word in words]) / axis).T
    left, right = min(starts.real), max(ends.real)
    top, bottom = _compute_cross_range(words)
    if bottom - top <= MAX_UNSLOPED_WORD_EXTENT * line_height:
        slope, baseline_start = 0.0, (top + bottom) / 2 + BASELINE_OFFSET * line_height
        word_corners = [(s.real + 1j * top, e.real + 1j * bottom) for s, e in zip(starts, ends)]
    else:
        direction = np.exp(1j * np.angle(sum(ends - starts)))
        slope = float(np.clip(math.tan(np.angle(direction)), -1, 1))
        origins = starts + 1j * direction * BASELINE_OFFSET * line_height
        baseline_start = origins[0].imag + slope * (left - origins[0].real)
        # A box without height, because OCRmyPDF starts a word at its box's rearmost corner.
        word_corners = list(zip(origins, origins + np.abs(ends - starts)))
    baseline_top, baseline_bottom = sorted(
        [baseline_start, baseline_start + slope * (right - left)]
    )
    line_corners = (
        left + 1j * (baseline_top - FONT_SIZE * line_height),
        right + 1j * baseline_bottom,
    )
    word_elements = [
        OcrElement(
            OcrClass.WORD,
            _build_box(corners, axis),
            text=word.text,
            confidence=word.confidence,
            space_after=word.has_trailing_space,
        )
        for word, corners in zip(words, word_corners)
    ]
    return OcrElement(
        OcrClass.LINE,
        _build_box(line_corners, axis),
        children=word_elements,
        baseline=Baseline(slope, float(baseline_start - baseline_bottom)),
        textangle=round(-np.angle(axis, deg=True)) % 360,
    )


def _build_box(corners: Iterable[complex], axis: complex) -> BoundingBox:
    """Return the box in page coordinates whose opposite `corners` are in the frame of `axis`."""
    points = [complex(corner * axis) for corner in corners]
    left, right = sorted(point.real for point in points)
    top, bottom = sorted(point.imag for point in points)
    return BoundingBox(left, top, right, bottom)
