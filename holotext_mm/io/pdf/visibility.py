"""Which characters of a PDF page show, from renderings with and without their text objects."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import cv2
import numpy as np
import shapely
from pypdfium2 import raw

from holotext_mm.io.pdf.objects import PageObjects
from holotext_mm.io.text_layer import MIN_CONTRAST

MAX_RENDER_PASSES = 8  # The characters of objects that need more passes count as hidden.
BOX_INSET = 0.2  # Of each side. Neighboring glyphs overlap by less.


def find_visible_characters(
    bounds: np.ndarray,
    is_oblique: np.ndarray,
    addresses: np.ndarray,
    objects: PageObjects,
    pixels: np.ndarray,
    render: Callable[[], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Compare the page with a rendering without text. Leaves all text objects deactivated.

    Text objects that overlap are rendered in separate passes, so that the ink of visible text is
    not attributed to hidden text at the same position.

    Args:
        bounds: The (n, 4) left, top, right and bottom of each character's ink, in pixels.
        is_oblique: (n,) whether the character is rotated, so that its ink does not span `bounds`.
        addresses: (n,) the address of each character's text object.
        objects: The objects of the page.
        pixels: The (H, W, 3) rendered page.
        render: Renders the page again.

    Returns:
        The (n,) visibility of the characters, and the page rendered without text objects.
    """

    def set_active(object_addresses: Iterable[int], is_active: bool) -> None:
        for address in object_addresses:
            raw.FPDFPageObj_SetIsActive(objects.texts[address], is_active)

    is_visible = np.zeros(len(bounds), bool)
    if not len(bounds):
        return is_visible, pixels
    set_active(objects.texts, False)
    background = render()
    pass_indices = _assign_render_passes(bounds, addresses)
    pass_count = pass_indices.max() + 1
    for pass_index in range(min(pass_count, MAX_RENDER_PASSES)):
        rows = pass_indices == pass_index
        if pass_count > 1:
            active_addresses = set(addresses[rows].tolist())
            set_active(active_addresses, True)
            pixels = render()
            set_active(active_addresses, False)
        is_visible[rows] = _has_ink(pixels, background, bounds[rows], is_oblique[rows])
    return is_visible, background


def _assign_render_passes(bounds: np.ndarray, addresses: np.ndarray) -> np.ndarray:
    """Return an (n,) pass index by greedy coloring of the graph of overlapping text objects."""
    insets = np.tile(bounds[:, 2:] - bounds[:, :2], 2) * BOX_INSET * (1, 1, -1, -1)
    boxes = shapely.box(*(bounds + insets).T)
    _, object_indices = np.unique(addresses, return_inverse=True)
    pairs = object_indices[shapely.STRtree(boxes).query(boxes)]
    earlier_neighbors = defaultdict(list)
    for later, earlier in np.unique(pairs[:, pairs[0] > pairs[1]], axis=1).T.tolist():
        earlier_neighbors[later].append(earlier)
    passes = np.zeros(object_indices.max() + 1, int)
    for later, neighbors in earlier_neighbors.items():
        passes[later] = min(set(range(len(neighbors) + 1)) - set(passes[neighbors].tolist()))
    return passes[object_indices]


def _has_ink(
    pixels: np.ndarray, background: np.ndarray, bounds: np.ndarray, is_oblique: np.ndarray
) -> np.ndarray:
    """Return whether the two images differ in the left, right, top and bottom half of each box."""
    difference = cv2.cvtColor(cv2.absdiff(pixels, background), cv2.COLOR_RGB2GRAY)
    sums = cv2.integral((difference >= MIN_CONTRAST).view(np.uint8))
    height, width = difference.shape

    def has_difference(*box: np.ndarray) -> np.ndarray:
        left, top = np.floor(box[0]).clip(0, width), np.floor(box[1]).clip(0, height)
        right, bottom = np.ceil(box[2]).clip(0, width), np.ceil(box[3]).clip(0, height)
        x0, y0, x1, y1 = np.array([left, top, right, bottom], int)
        return sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0

    left, top, right, bottom = bounds.T
    center_x, center_y = (left + right) / 2, (top + bottom) / 2
    # PDFium aligns glyphs with the pixel grid, which moves a thin stroke by up to a pixel.
    margin_x, margin_y = right - left < 3, bottom - top < 3
    left, right, top, bottom = left - margin_x, right + margin_x, top - margin_y, bottom + margin_y
    halves = np.array(
        [
            has_difference(left, top, np.where(margin_x, right, center_x), bottom),
            has_difference(np.where(margin_x, left, center_x), top, right, bottom),
            has_difference(left, top, right, np.where(margin_y, bottom, center_y)),
            has_difference(left, np.where(margin_y, top, center_y), right, bottom),
        ]
    )
    return np.where(is_oblique, halves.any(0), halves.all(0))
