"""`holotext eval`: pairing detections with labeled images, and converting their coordinates."""

import json
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support.eval_command import format_detections, make_word_polygon, run_eval_command


@pytest.fixture
def run_eval(tmp_path, capsys):
    return partial(run_eval_command, tmp_path, capsys)


@pytest.mark.parametrize(
    ("label_paths", "detection_paths"),
    [
        (["imgs/a.jpg", "imgs/b.jpg"], ["C:\\data\\a.jpg", "./b.jpg"]),
        (["x/1.jpg", "y/1.jpg"], ["/data/x/1.jpg", "data\\y\\1.jpg"]),
        (["1.jpg", "sub/1.jpg"], ["/data/1.jpg", "/data/sub/1.jpg"]),
        (["caf\u00e9.jpg", "a\u2028b.jpg"], ["cafe\u0301.jpg", "a\u2028b.jpg"]),
    ],
)
def test_images_pair_by_longest_common_path_suffix(run_eval, label_paths, detection_paths):
    lines = [format_detections(detection_paths[index], index) for index in (1, 0)]
    status, scores, stderr = run_eval(label_paths, lines)
    assert (status, scores["hmean"], stderr) == (0, 1, "")


def test_unpaired_images_are_reported(run_eval):
    lines = [format_detections("x/1.jpg", 0), format_detections("z/1.jpg", 1)]
    status, scores, stderr = run_eval(["x/1.jpg", "y/1.jpg"], lines)
    assert (status, scores["precision"], scores["recall"]) == (0, 1, 0.5)
    assert "misses: 1 (y/1.jpg)" in stderr
    assert "skipped: 1 (z/1.jpg)" in stderr


def test_detections_are_rescaled_unless_aspect_ratio_differs(run_eval):
    instances = [{"polygon": np.divide(make_word_polygon(0), 2).tolist()}]
    record = dict(image="a.jpg", width=320, instances=instances)
    assert run_eval(["a.jpg"], [json.dumps(record | dict(height=30))])[1]["hmean"] == 1
    status, scores, stderr = run_eval(["a.jpg"], [json.dumps(record | dict(height=60))])
    assert (status, scores) == (1, "") and "320x60, but was labeled at 640x60" in stderr


@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_transpose_of_detections_is_inverted(run_eval, tmp_path, orientation):
    image, exif = Image.new("L", (640, 60)), Image.Exif()
    image.paste(255, (10, 10, 90, 40))
    exif[0x0112] = orientation
    image.save(tmp_path / "a.png", exif=exif)
    transposed = ImageOps.exif_transpose(Image.open(tmp_path / "a.png"))
    left, top, right, bottom = transposed.getbbox()
    instances = [{"polygon": [left, top, right, top, right, bottom, left, bottom]}]
    width, height = transposed.size
    record = dict(image="a.png", width=width, height=height, instances=instances)
    if orientation > 4:  # The swapped size reveals the transpose, even without the field.
        assert run_eval(["a.png"], [json.dumps(record)])[1]["hmean"] == 1
    record["orientation"] = orientation
    assert run_eval(["a.png"], [json.dumps(record)])[1]["hmean"] == 1
    (tmp_path / "a.png").unlink()
    assert run_eval(["a.png"], [json.dumps(record)])[1]["hmean"] == 1


@pytest.mark.parametrize("orientation", [3, 6])
def test_detections_are_unchanged_for_labels_of_transposed_copy(run_eval, tmp_path, orientation):
    Image.new("L", (640, 60)).save(tmp_path / "a.jpg")
    line = format_detections("originals/a.jpg", 0, width=640, height=60, orientation=orientation)
    assert run_eval(["a.jpg"], [line])[1]["hmean"] == 1
    assert run_eval(["a.upright.png"], [line])[1]["hmean"] == 1


@pytest.mark.parametrize("first_page_name", ["doc.page1.png", "doc.tif"])
def test_pages_pair_with_labels_of_their_png_copies(run_eval, first_page_name):
    lines = [format_detections("in/doc.tif", index, page=index + 1) for index in (0, 1)]
    status, scores, stderr = run_eval([first_page_name, "doc.page2.png"], lines)
    assert (status, scores["hmean"], stderr) == (0, 1, "")
