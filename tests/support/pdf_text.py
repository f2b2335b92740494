"""Extract the text of a PDF as Poppler's viewers select it."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest


def extract_word_boxes(path):
    """Return a list for each page, with each word's text and (left, top, right, bottom) points."""
    if shutil.which("pdftotext") is None:
        pytest.skip("requires pdftotext from poppler-utils")
    root = ElementTree.fromstring(subprocess.check_output(["pdftotext", "-bbox", path, "-"]))
    names = "xMin", "yMin", "xMax", "yMax"
    return [
        [(word.text, np.array([float(word.get(name)) for name in names])) for word in page]
        for page in root.findall(".//{*}page")
    ]


def extract_page_words(path):
    """Return the list of words of each page."""
    return [[text for text, _ in page] for page in extract_word_boxes(path)]
