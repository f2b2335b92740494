"""Assertions on the labels of a `holotext_mm.data.pages.page.Page`."""

import cv2
import numpy as np
import pytest

INK_THRESHOLD = 140  # On a white page, a pixel with a channel below this is ink.


def get_word_texts(page):
    """Return the transcripts of the words that are not ignored."""
    return [label.text for label in page.labels if not label.ignore]


def assert_labels_fit_ink(page):
    """Assert, for a white page of only text, that word polygons cover all ink and are tight."""
    is_ink = page.image.min(2) < INK_THRESHOLD
    labeled_mask = np.zeros(is_ink.shape, np.uint8)
    for label in page.labels:
        word_mask = cv2.fillPoly(np.zeros_like(labeled_mask), [np.int32(label.points.round())], 1)
        word_mask = cv2.dilate(word_mask, None)
        labeled_mask |= word_mask
        ink_points = np.argwhere(is_ink & (word_mask > 0)).astype(np.float32) + 0.5
        ink_length = max(cv2.minAreaRect(ink_points)[1])
        label_length = max(cv2.minAreaRect(np.float32(label.points))[1])
        assert ink_length == pytest.approx(label_length, abs=4)
        assert len(label.char_polygons) == len(label.text)
    assert is_ink.any()
    assert not (is_ink & (labeled_mask == 0)).any()
