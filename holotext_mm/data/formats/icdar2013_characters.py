"""Character boxes from NAME_GT.txt of the ICDAR 2013 segmentation task (Task 2.2).

Each line is: red green blue center_x center_y left top right bottom "character". Blank lines
separate the words, and a line that starts with "#" is skipped.
"""

from pathlib import Path

import numpy as np
import shapely

from holotext_mm.data.formats.labels import INCOMPLETE_CHARACTERS_NOTE, Sample
from holotext_mm.data.formats.polygons import compute_bounding_quad
from holotext_mm.io.text_files import locate_errors, read_text
from holotext_mm.method.geometry.polygons import cut_polygon


def add_character_boxes(sample: Sample, path: Path) -> None:
    """Assign each group of character boxes in `path` to the word with the highest IoU.

    The boxes fit the ink. Each word is cut midway between them, into cells of its full height.
    """
    groups = _read_character_groups(path)
    words = np.array([shapely.Polygon(label.points) for label in sample.labels], dtype=object)
    quads_by_word: list[list[np.ndarray]] = [[] for _ in words]
    for group in groups:
        group_box = shapely.Polygon(compute_bounding_quad(np.concatenate(group)))
        intersection_areas = shapely.area(shapely.intersection(words, group_box))
        if intersection_areas.any():
            ious = intersection_areas / shapely.area(shapely.union(words, group_box))
            quads_by_word[np.argmax(ious)] += group
        else:
            sample.add_note("skipped: character boxes outside every word", str(path))
    for label, quads in zip(sample.labels, quads_by_word):
        # With incomplete boxes, the remaining characters would be supervised as background.
        if quads and len(quads) == len((label.text or "").replace(" ", "")):
            label.char_polygons = _cut_between_characters(label.points, np.array(quads))
        if label.char_polygons is None:
            sample.add_note(INCOMPLETE_CHARACTERS_NOTE, label.location)


def _cut_between_characters(word_quad: np.ndarray, char_quads: np.ndarray) -> np.ndarray | None:
    """Return (N, 4, 2) cells of an axis-aligned word, or None if its characters are not a row."""
    centers = char_quads.mean(axis=1)
    x_spread, y_spread = np.ptp(centers, axis=0)
    char_quads = char_quads[np.argsort(centers[:, 0])]
    left, right = word_quad[:2, 0]
    cuts = np.array([left, *(char_quads[:-1, 1, 0] + char_quads[1:, 0, 0]) / 2, right])
    if y_spread > x_spread or (np.diff(cuts) <= 0).any():
        return None
    return cut_polygon(word_quad, (cuts - left) / (right - left))


def _read_character_groups(path: Path) -> list[list[np.ndarray]]:
    """Return the (4, 2) character quads of each word."""
    groups: list[list[np.ndarray]] = [[]]
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            groups.append([])
        elif not line.startswith("#"):
            with locate_errors(f"{path}:{number}"):
                if len(fields := line.split()) < 10:
                    raise ValueError(f"expected nine numbers and a character, got {line[:80]!r}")
                groups[-1].append(compute_bounding_quad(fields[5:9]))
    return [group for group in groups if group]
