"""The text that a PDF page stores, with the position and visibility of each character."""

from dataclasses import dataclass

import numpy as np

MIN_CONTRAST = 16  # Gray levels between visible ink and its background.
TYPE3_SUFFIX = "/0"  # Of a font ID, which ends with the size of the font program.


@dataclass(eq=False)
class TextLayer:
    """The characters of a page's content, without those of annotations and form fields.

    Each array has one row per character of `text`. Coordinates are pixels of the rendered page.

    Attributes:
        text: The characters in PDFium's order, with the spaces and newlines that it infers. U+FFFD
            represents a character code without a printable Unicode value.
        quads: (n, 4, 2) boxes of the ink, clockwise from the character's top-left corner. Those of
            whitespace have no area.
        is_visible: (n,) whether the character shows in the rendered page. False for whitespace and
            for text that is invisible, clipped, covered or has the color of its background.
        advance_quads: (n, 4, 2) boxes that span the advance width and the font's full height.
        origins: (n, 2) points on the baseline.
        cluster_ids: (n,) integers. The consecutive characters of one ligature or one /ActualText
            span have the same ID and the same geometry, and are in logical order.
        is_inferred: (n,) whether this is whitespace that PDFium inferred from a gap.
        directions: (n, 2) unit vectors along the baseline.
        font_sizes: (n,) sizes of the em square.
        font_ids: (n,) strings that identify a font across the pages of the document.
        document_id: A string that is unique to one opening of the document.
        background: The (H, W, 3) uint8 RGB page, rendered without its text objects.
    """

    text: str
    quads: np.ndarray
    is_visible: np.ndarray
    advance_quads: np.ndarray
    origins: np.ndarray
    cluster_ids: np.ndarray
    is_inferred: np.ndarray
    directions: np.ndarray
    font_sizes: np.ndarray
    font_ids: np.ndarray
    document_id: str
    background: np.ndarray


def compute_bounds(quads: np.ndarray) -> np.ndarray:
    """Return the (n, 4) left, top, right and bottom of (n, 4, 2) `quads`."""
    return np.concatenate([quads.min(1), quads.max(1)], 1)


def build_quads(boxes: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Convert boxes in text axes to (n, 4, 2) quads in pixels.

    Args:
        boxes: (n, 4) left, top, right and bottom, along and across the baseline.
        directions: (n, 2) unit vectors along the baseline.
    """
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) @ _build_axes(directions)


def project_points(points: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Convert (n, k, 2) `points` in pixels to the text axes of (n, 2) `directions`."""
    return points @ _build_axes(directions).transpose(0, 2, 1)


def _build_axes(directions: np.ndarray) -> np.ndarray:
    return np.stack([directions, directions[:, ::-1] * (-1, 1)], 1)
