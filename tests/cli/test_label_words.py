"""`holotext label_words`, by transcript and by model."""

import pytest

from holotext_mm.cli import main
from holotext_mm.data.splits import read_split
from tests.support.shapes import compute_iou
from tests.support.sign_dataset import write_sign_dataset
from tests.support.signs import draw_sign


@pytest.fixture
def two_word_line(tmp_path, monkeypatch):
    """An image, the box of its line and the boxes of both words. The data root is `tmp_path`."""
    monkeypatch.setenv("HOLOTEXT_DATA", str(tmp_path))
    image, [(_, first), (_, last)] = draw_sign([(40, 40, "NORTH STATION")])
    return image, first[:2] + last[2:6] + first[6:], [first, last]


def test_label_words_splits_line_by_transcript(tmp_path, two_word_line):
    image, line_box, word_boxes = two_word_line
    instance = dict(polygon=line_box, ignore=False, text="NORTH STATION")
    write_sign_dataset(tmp_path, image, [instance])
    assert main(["label_words", "signs"]) == 0
    words = read_split("signs_words", "train")[0]["instances"]
    assert [word["text"] for word in words] == ["NORTH", "STATION"]
    assert min(map(compute_iou, [word["polygon"] for word in words], word_boxes)) > 0.6


def test_label_words_splits_untranscribed_line_by_model(tmp_path, two_word_line):
    image, line_box, word_boxes = two_word_line
    blank_boxes = [[40, 150, right, 150, right, 190, 40, 190] for right in (120, 400)]
    line_boxes = [line_box, *blank_boxes]
    write_sign_dataset(tmp_path, image, [dict(polygon=box, ignore=False) for box in line_boxes])
    assert main(["label_words", "signs", "--model", "base"]) == 0
    [record] = read_split("signs_words", "train")
    polygons = [word["polygon"] for word in record["instances"]]
    # Without detections, a short line counts as one word and a long line is ignored.
    assert [word["ignore"] for word in record["instances"]] == [False, False, False, True]
    assert min(map(compute_iou, polygons, word_boxes + blank_boxes)) > 0.85
    assert min(map(compute_iou, record["lines"], line_boxes)) > 0.99
