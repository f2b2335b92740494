"""Reading of a PDF page from its text layer, with recognition only of what the layer lacks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from holotext_mm.io.images import Page
from holotext_mm.io.text_layer import (
    MIN_CONTRAST,
    TextLayer,
    build_quads,
    compute_bounds,
    project_points,
)
from holotext_mm.method.geometry.polygons import measure_polygon
from holotext_mm.method.structures import Layout, TextInstance
from holotext_mm.recognition.recognizer import Glyph
from holotext_mm.recognition.results import Reading, ReadLine
from holotext_mm.recognition.text_layer_glyphs import (
    build_glyphs,
    compute_directions,
    is_right_to_left,
)
from holotext_mm.recognition.text_layer_lines import (
    LayerWord,
    compute_text_box,
    group_connected_nodes,
    group_lines,
)
from holotext_mm.recognition.text_layer_verification import CropRecognizer, LayerVerifier
from holotext_mm.runtime.results import Result

# In pixels.
ERASE_MARGIN = 1
MIN_RULE_LENGTH = 41
MIN_TEXT_EXTENT = 5  # The least width and height of a shape's edges. A short rule has less.

MIN_STRAY_INK_CONTRAST = 48  # Gray levels. Antialiasing beyond a box has less.
MAX_STRAY_INK_GAP = 0.3  # In text heights. A space is wider.
MAX_MERGE_GAP = 1.0  # In text heights, between a recognized line and the line that it continues.
MAX_MERGE_HEIGHT_RATIO = 2.2
MAX_MERGE_ANGLE = 10  # Degrees.


class _Word(NamedTuple):
    """A word from either source, with its glyphs in visual order."""

    instance: TextInstance
    glyphs: list[Glyph]
    is_unread: bool = False


class _Line(NamedTuple):
    """The words of a line. Without `instance`, its polygon is the rectangle around them."""

    words: list[_Word]
    angle: float
    instance: TextInstance | None = None


class TextLayerReader:
    """Takes the words that are visible and verified from the layer, and recognizes the rest."""

    def __init__(self) -> None:
        self._verifier = LayerVerifier()

    def read_page(
        self,
        page: Page,
        layer: TextLayer,
        recognize_page: Callable[[Page], Reading],
        recognize_crops: CropRecognizer,
    ) -> Reading:
        """Read one page.

        Args:
            page: The rendered page.
            layer: Its text layer.
            recognize_page: Detects and recognizes the text in a page's pixels.
            recognize_crops: Returns the glyphs in each upright crop.
        """
        layer_lines = group_lines(build_glyphs(layer), page.pixels)
        words = _convert_words([word for line in layer_lines for word in line])
        incomplete_words = _find_incomplete_words(words, page.pixels, layer.background)
        candidates = [word for word in words if word.is_decodable and word not in incomplete_words]
        wrong_words = self._verifier.find_wrong_words(
            layer.document_id, candidates, page.pixels, recognize_crops
        )
        accepted = {word: words[word] for word in candidates if word not in wrong_words}
        if not accepted:
            return recognize_page(page)
        lines = [
            _Line(line_words, line[0].glyphs[0].angle)
            for line in layer_lines
            if (line_words := [accepted[word] for word in line if word in accepted])
        ]
        remainder = _erase_words(page.pixels, layer.background, accepted.values())
        if _may_contain_text(remainder):
            recognized = recognize_page(page._replace(pixels=remainder, text_layer=None))
            lines = _merge_lines(lines, list(map(_convert_recognized_line, recognized.lines)))
        return _build_reading(page, lines)


def _convert_words(words: list[LayerWord]) -> dict[LayerWord, _Word]:
    """Build the polygons of each word and its characters. Scores and confidences are 1."""
    if not words:
        return {}
    word_boxes = np.array([compute_text_box(word.glyphs) for word in words])
    directions = compute_directions(np.array([word.glyphs[0].angle for word in words]))
    glyph_counts = [len(word.glyphs) for word in words]
    char_boxes = np.repeat(word_boxes, glyph_counts, 0)
    starts = np.array([glyph.start for word in words for glyph in word.glyphs])
    is_inner = np.ones(len(starts), bool)
    first_indices = np.cumsum([0, *glyph_counts[:-1]])
    is_inner[first_indices] = False
    cuts = starts.clip(char_boxes[:, 0], char_boxes[:, 2])[is_inner]
    char_boxes[is_inner, 0] = char_boxes[np.roll(is_inner, -1), 2] = cuts
    char_quads = build_quads(char_boxes, np.repeat(directions, glyph_counts, 0))
    return {
        word: _Word(
            TextInstance(polygon, 1.0, chars),
            [Glyph(glyph.text, 1.0, 0, not index) for index, glyph in enumerate(word.glyphs)],
        )
        for word, polygon, chars in zip(
            words, build_quads(word_boxes, directions), np.split(char_quads, first_indices[1:])
        )
    }


def _erase_words(pixels: np.ndarray, background: np.ndarray, words: Iterable[_Word]) -> np.ndarray:
    mask = np.zeros(pixels.shape[:2], np.uint8)
    for word in words:
        cv2.fillConvexPoly(mask, (word.instance.polygon - 0.5).round().astype(np.int32), 1)
    mask = cv2.dilate(mask, None, iterations=ERASE_MARGIN)
    return cv2.copyTo(background, mask, pixels.copy())


def _find_incomplete_words(
    words: dict[LayerWord, _Word], pixels: np.ndarray, background: np.ndarray
) -> set[LayerWord]:
    """Return the words next to ink of a text object that no visible character accounts for.

    Such ink is a partly covered glyph, or one that PDFium dropped as a duplicate of a hidden one.
    """
    difference = cv2.absdiff(_erase_words(pixels, background, words.values()), background)
    is_ink = cv2.cvtColor(difference, cv2.COLOR_RGB2GRAY) >= MIN_STRAY_INK_CONTRAST
    if not words or not is_ink.any():
        return set()
    quads = np.array([word.instance.polygon for word in words.values()])
    down = quads[:, 3] - quads[:, 0]
    forward = down[:, ::-1] * (1, -1)
    # Sample the central band of each word, beyond both of its ends.
    distances, heights = np.meshgrid(
        np.linspace(0, MAX_STRAY_INK_GAP, 8), np.linspace(0.2, 0.9, 12)
    )
    along = distances.reshape(1, -1, 1) * forward[:, None]
    across = heights.reshape(1, -1, 1) * down[:, None]
    points = np.concatenate([quads[:, :1] - along + across, quads[:, 1:2] + along + across], 1)
    x, y = points.clip(0, np.array(is_ink.shape[::-1]) - 1).astype(int).transpose(2, 0, 1)
    return {word for word, is_adjacent in zip(words, is_ink[y, x].any(1)) if is_adjacent}


def _may_contain_text(pixels: np.ndarray) -> bool:
    """Return whether the image has any shapes other than rules and rectangles."""
    gray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    gradient = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    edges = (gradient >= MIN_CONTRAST).view(np.uint8)
    left, top, width, height = cv2.boundingRect(edges)
    if not width:
        return False
    edges = edges[top : top + height, left : left + width]
    horizontal, vertical = (
        cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        for shape in ((1, MIN_RULE_LENGTH), (MIN_RULE_LENGTH, 1))
    )
    contours, _ = cv2.findContours(
        edges & ~(horizontal | vertical), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    return any(min(cv2.boundingRect(contour)[2:]) >= MIN_TEXT_EXTENT for contour in contours)


def _build_line_instance(line: _Line) -> TextInstance:
    if line.instance:
        return line.instance
    direction = compute_directions(np.array([line.angle]))
    points = np.concatenate([word.instance.polygon for word in line.words])
    [polygon] = build_quads(compute_bounds(project_points(points[None], direction)), direction)
    return TextInstance(polygon, 1.0, np.concatenate([word.instance.chars for word in line.words]))


def _convert_recognized_line(line: ReadLine) -> _Line:
    words = []
    previous_start = previous_end = -1
    for word in line.words:
        chars = np.array([char.polygon for char in word.chars] or [word.polygon])
        # Consecutive words of Chinese, for example, have no space between them.
        follows_space = word.span[0] != previous_end and word.span[1] != previous_start
        previous_start, previous_end = word.span
        glyphs = [Glyph(word.text, word.confidence, 0, follows_space)] if word.text else []
        words.append(_Word(TextInstance(word.polygon, word.score, chars), glyphs, line.is_unread))
    chars = np.concatenate([word.instance.chars for word in words])
    return _Line(words, line.angle, TextInstance(line.polygon, line.score, chars))


def _merge_lines(layer_lines: list[_Line], recognized_lines: list[_Line]) -> list[_Line]:
    """Merge each recognized line with the lines of the layer that it continues or overlaps."""
    lines = layer_lines + recognized_lines
    polygons = [_build_line_instance(line).polygon for line in lines]
    tree = shapely.STRtree(shapely.polygons(polygons[: len(layer_lines)]))
    pairs = []
    for index, line in enumerate(recognized_lines, len(layer_lines)):
        max_gap = MAX_MERGE_GAP * measure_polygon(polygons[index])[1]
        for other in tree.query(shapely.polygons(polygons[index]), "dwithin", max_gap).tolist():
            direction = compute_directions(np.array([lines[other].angle]))
            (_, top, _, bottom), (_, other_top, _, other_bottom) = (
                compute_bounds(project_points(polygons[i][None], direction))[0]
                for i in (index, other)
            )
            height_ratio = (bottom - top) / (other_bottom - other_top)
            if (
                abs((line.angle - lines[other].angle + 180) % 360 - 180) < MAX_MERGE_ANGLE
                and other_top < (top + bottom) / 2 < other_bottom
                and 1 / MAX_MERGE_HEIGHT_RATIO < height_ratio < MAX_MERGE_HEIGHT_RATIO
            ):
                pairs.append((other, index))
    return [
        _Line([word for index in indices for word in lines[index].words], lines[indices[0]].angle)
        if len(indices) > 1
        else lines[indices[0]]
        for indices in group_connected_nodes(len(lines), pairs)
    ]


def _build_reading(page: Page, lines: list[_Line]) -> Reading:
    """Analyze the layout of `lines`, and give each word of the result its glyphs."""
    words = [word for line in lines for word in line.words]
    layout = Layout([word.instance for word in words], list(map(_build_line_instance, lines)))
    result = Result(page.pixels, layout, path=page.path, page=page.number, dpi=page.dpi)
    letters = [glyph.text for word in words for glyph in word.glyphs if glyph.text[0].isalpha()]
    if 2 * sum(len(text) for text in letters if is_right_to_left(text)) > len("".join(letters)):
        result, _ = result.rearrange(right_to_left=True)
    sources = _find_source_words(result, words)
    word_glyphs = iter(
        [
            glyph._replace(follows_space=glyph.follows_space and not index)
            for index, source in enumerate(group)
            for glyph in source.glyphs
        ]
        for group in sources
    )
    reading = Reading(result, [[next(word_glyphs) for _ in line.words] for line in result.lines])
    for word, group in zip(reading.words, sources):
        reading.lines[word.line].is_unread |= any(source.is_unread for source in group)
    return reading


def _find_source_words(result: Result, words: list[_Word]) -> list[list[_Word]]:
    """Return the `words` that each of `result.words` consists of, from left to right.

    Layout analysis reorders the words, and merges those in the boxes of a comb field.
    """
    polygons = [word.polygon for word in result.words]
    indices_by_polygon = {polygon.tobytes(): index for index, polygon in enumerate(polygons)}
    sources: list[list[_Word]] = [[] for _ in polygons]
    tree = None
    for word in words:
        index = indices_by_polygon.get(word.instance.polygon.tobytes())
        if index is None:
            tree = tree or shapely.STRtree([shapely.polygons(polygon) for polygon in polygons])
            index = tree.nearest(shapely.points(word.instance.polygon.mean(0)))
        sources[index].append(word)
    for group, polygon in zip(sources, polygons):
        if len(group) > 1:
            group.sort(key=lambda word: word.instance.polygon.mean(0) @ (polygon[1] - polygon[0]))
    return sources
