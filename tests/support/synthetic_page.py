"""A page of rendered text with exact word and line boxes, for testing trained models."""

import random
from pathlib import Path

import matplotlib
import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont

from holotext_mm.method.geometry.polygons import build_shapes
from holotext_mm.scoring import match_image, summarize

FONT_DIRECTORY = Path(matplotlib.get_data_path(), "fonts/ttf")
SANS, SERIF, MONO = "DejaVuSans", "STIXGeneral", "DejaVuSansMono"
WORDS = "candle forest bright people travel quietly bridge summer picture evening thought".split()  # noqa: SIM905


def load_font(name, em):
    return ImageFont.truetype(FONT_DIRECTORY / f"{name}.ttf", em)


class SyntheticPage:
    """`words` and `lines` hold the left, top, right and bottom of the ink that was drawn."""

    def __init__(self, width, height, background="white", text_color="black"):
        self.image, self.text_color = Image.new("RGB", (width, height), background), text_color
        self.draw, self.rng = ImageDraw.Draw(self.image), random.Random(0)
        self.words, self.lines = [], []

    def draw_line(self, x, y, text, font=SANS, em=16, width=None):
        """Draw one line, justified to `width` if that is given, and return its end x."""
        font, boxes = load_font(font, em), []
        extra_space = 0 if width is None else (width - font.getlength(text)) / text.count(" ")
        for word in text.split():
            mask, (left, top) = font.getmask2(word)
            boxes.append(np.add(mask.getbbox(), [round(x) + left, y + top] * 2))
            self.draw.text((round(x), y), word, self.text_color, font)
            x += font.getlength(word + " ") + extra_space
        self.words += boxes
        self.lines.append(np.append(np.min(boxes, 0)[:2], np.max(boxes, 0)[2:]))
        return x

    def draw_paragraph(self, x, y, row_count, width, font=SERIF, em=17):
        """Draw justified rows of random words."""
        measure_length = load_font(font, em).getlength
        for row in range(row_count):
            text = self.rng.choice(WORDS)
            for word in self.rng.choices([*WORDS, "of", "in", "the", "and"], k=60):
                if measure_length(f"{text} {word}") < width:
                    text += f" {word}"
            self.draw_line(x, y + round(1.35 * em * row), text, font, em, width)

    def assert_detected(self, detector, level="word"):
        """Assert an H-mean of 0.9, and that 95% of the boxes are at least 85% covered."""
        expected = [box[[0, 1, 2, 1, 2, 3, 0, 3]] for box in getattr(self, f"{level}s")]
        detections = [instance.polygon for instance in detector(self.image).get_instances(level)]
        labels = [dict(polygon=polygon, ignore=False) for polygon in expected]
        hmean = summarize([match_image(labels, detections)])["hmean"]
        assert hmean >= 0.9, f"H-mean is {hmean}"
        expected_shapes = build_shapes([np.reshape(polygon, (4, 2)) for polygon in expected])
        detected_area = shapely.union_all(build_shapes(detections))
        covered_areas = shapely.area(shapely.intersection(expected_shapes, detected_area))
        covered_fraction = np.mean(covered_areas >= 0.85 * shapely.area(expected_shapes))
        assert covered_fraction >= 0.95, f"the fraction of covered boxes is {covered_fraction}"
