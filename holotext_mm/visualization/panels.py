"""Arrangement of titled images in a grid."""

import cv2
import numpy as np

from holotext_mm.method.multiscale.tiles import rescale_image

Panels = dict[str, np.ndarray]  # Maps titles to (H, W, 3) uint8 RGB images of equal size.
TITLE_HEIGHT = 26  # Pixels.
TITLE_BASELINE = 18  # Pixels from the top of a cell.
TITLE_FONT_SCALE = 0.55
CELL_PADDING = 4  # Pixels.


def draw_panel_grid(panels: Panels, column_count: int = 4, panel_width: int = 480) -> np.ndarray:
    """Arrange `panels` row by row in one uint8 RGB image, each below its title.

    Args:
        panels: The images and their titles.
        column_count: The number of panels per row.
        panel_width: The width in pixels to which each panel is resized.
    """
    cells = [_draw_cell(title, panel, panel_width) for title, panel in panels.items()]
    blank_cell_count = -len(cells) % column_count
    cells += [np.full_like(cells[0], 255)] * blank_cell_count
    row_starts = range(0, len(cells), column_count)
    return np.vstack([np.hstack(cells[start : start + column_count]) for start in row_starts])


def _draw_cell(title: str, panel: np.ndarray, panel_width: int) -> np.ndarray:
    resized_panel = rescale_image(panel, panel_width / panel.shape[1])
    padding = ((TITLE_HEIGHT, CELL_PADDING), (CELL_PADDING, CELL_PADDING), (0, 0))
    cell = np.pad(resized_panel, padding, constant_values=255)
    origin = CELL_PADDING, TITLE_BASELINE
    font = cv2.FONT_HERSHEY_SIMPLEX
    return cv2.putText(cell, title, origin, font, TITLE_FONT_SCALE, color=0, lineType=cv2.LINE_AA)
