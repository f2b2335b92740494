"""The labels of a Matplotlib figure, rendered directly or through a PDF."""

import cv2
import numpy as np
import pytest
from matplotlib import patheffects
from matplotlib.figure import Figure

from holotext_mm.data.pages.figure_labels import label_figure
from holotext_mm.data.pages.pdf import render_labeled_pages
from holotext_mm.method.geometry.polygons import compute_angles
from tests.support.page_labels import INK_THRESHOLD, assert_labels_fit_ink, get_word_texts


@pytest.fixture
def figure():
    figure = Figure((4, 3), dpi=100)
    figure.text(0.1, 0.8, "Total -12.50", size=16)
    figure.text(0.1, 0.1, "Rain fall", size=14, rotation=90)
    figure.text(0.5, 0.2, "slanted", size=14, rotation=30)
    return figure


def assert_labels_match_figure(page):
    assert get_word_texts(page) == ["Total", "-12.50", "Rain", "fall", "slanted"]
    assert compute_angles(page.lines) == pytest.approx([0, -90, -30], abs=0.1)
    assert_labels_fit_ink(page)


def test_label_figure_labels_horizontal_and_rotated_text(figure):
    assert_labels_match_figure(label_figure(figure))


@pytest.mark.parametrize("dpi", [100, 170])
def test_pdf_labels_match_horizontal_and_rotated_text(figure, tmp_path, dpi):
    figure.savefig(tmp_path / "figure.pdf")
    [page] = render_labeled_pages(tmp_path / "figure.pdf", dpi)
    assert_labels_match_figure(page)


def test_pdf_text_converted_to_outlines_is_marked_ignored(tmp_path):
    figure = Figure((4, 3))
    figure.text(0.1, 0.8, "Heading")
    figure.text(0.1, 0.3, "Logo", size=40, path_effects=[patheffects.Normal()])
    figure.savefig(tmp_path / "logo.pdf")
    [page] = render_labeled_pages(tmp_path / "logo.pdf", 100)
    ignored_quads = [np.int32(label.points.round()) for label in page.labels if label.ignore]
    ignore_mask = cv2.dilate(cv2.fillPoly(np.zeros((300, 400), np.uint8), ignored_quads, 1), None)
    is_logo_ink = page.image[100:300].min(2) < INK_THRESHOLD
    assert get_word_texts(page) == ["Heading"]
    assert is_logo_ink.any() and ignore_mask[100:][is_logo_ink].all()
