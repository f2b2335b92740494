"""Matching of labels to images in `holotext convert`."""

import cProfile
import json
from pathlib import Path

import pytest

from holotext_mm.cli import main
from tests.support.conversion import (
    QUAD,
    QUAD_CSV,
    read_instances,
    read_records,
    write_file,
    write_quad_image,
)


def format_paddle_labels(*paths):
    return "\n".join(f"{path}\t{json.dumps([dict(points=QUAD)])}" for path in paths)


def test_images_with_same_name_keep_their_labels():
    for day in ("monday", "tuesday"):
        write_quad_image(f"imgs/{day}/1.jpg")
        write_file(f"gt/{day}/gt_1.txt", f"{QUAD_CSV},{day}")
    assert main(["convert", "gt", "out", "--images", "imgs"]) == 0
    records = read_records("train") | read_records("val")
    texts = {name: record["instances"][0]["text"] for name, record in records.items()}
    assert texts == {"1.jpg": "monday", "1-2.jpg": "tuesday"}


@pytest.mark.parametrize(
    ("labels", "images"),
    [
        ({"Label.txt": format_paddle_labels("day1/001.png")}, ["day2/001.png"]),
        ({"Label.txt": format_paddle_labels("mon/001.png")}, ["mon/002.png", "tue/001.png"]),
        (
            {"Label.txt": format_paddle_labels("mon/001.png", "tue/002.png")},
            ["tue/001.png", "tue/002.png"],
        ),
        ({"Label.txt": format_paddle_labels("mon/a/001.png")}, ["mon/a/002.png", "tue/a/001.png"]),
        (
            {"day1/001.json": dict(imagePath="001.png", shapes=[dict(points=QUAD)])},
            ["day2/001.png"],
        ),
        (
            {"gt/mon/001.txt": QUAD_CSV, "gt/mon/002.txt": QUAD_CSV},
            ["x/mon/002.png", "x/tue/001.png"],
        ),
        ({"mon/001.txt": QUAD_CSV, "tue/002.txt": QUAD_CSV}, ["tue/001.png", "tue/002.png"]),
    ],
)
def test_same_name_in_other_directory_does_not_replace_missing_image(labels, images, capsys):
    for name, contents in labels.items():
        write_file(f"in/{name}", contents)
    for name in images:
        write_quad_image(f"in/{name}")
    assert main(["convert", "in", "out"]) == 1
    assert "found no image" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "images", "options"),
    [
        (
            {"Label.txt": format_paddle_labels("old/a.png", "old/b.png")},
            ["new/a.png", "new/b.png"],
            [],
        ),
        (
            {"Label.txt": format_paddle_labels("up/1/a.png", "up/2/b.png")},
            ["up/a.png", "up/b.png"],
            [],
        ),
        (
            {"Label.txt": format_paddle_labels("v1/a.png", "v1/b.png")},
            ["v2/a.png", "v2/b.png"],
            ["--images", "in/v2"],
        ),
        ({"gt/a.txt": QUAD_CSV, "gt/b.txt": QUAD_CSV}, ["day1/a.png", "day2/b.png"], []),
        ({"a.txt": QUAD_CSV, "b.txt": QUAD_CSV}, ["a.png", "more/b.png"], []),
        ({"a.png.txt": QUAD_CSV, "b.png.txt": QUAD_CSV}, ["a.png", "b.png.png"], []),
    ],
)
def test_moved_images_are_matched_by_name(labels, images, options):
    for name, contents in labels.items():
        write_file(f"in/{name}", contents)
    for name in images:
        write_quad_image(f"in/{name}")
    assert main(["convert", "in", "out", *options]) == 0
    assert len(read_instances()) == 2


def test_images_with_same_name_and_equal_similarity_are_rejected(capsys):
    write_file("in/gt/a.txt", QUAD_CSV)
    write_quad_image("in/x/a.png")
    write_quad_image("in/y/a.png")
    assert main(["convert", "in", "out"]) == 1
    assert f"could be {Path('in/x/a.png')} or {Path('in/y/a.png')}" in capsys.readouterr().err


def count_function_calls(arguments):
    """Run `holotext`, and return its number of function calls, which is independent of load."""
    with cProfile.Profile() as profile:
        assert main(arguments) == 0
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    ("label_path", "image_path", "label_text"),
    [
        ("{}/a.txt", "{}/a.png", QUAD_CSV),
        ("gt/{}/a.txt", "images/{}/a.png", QUAD_CSV),
        ("gt/{}.txt", "images/{}/a.png", "old/{}/a.png\t" + json.dumps([dict(points=QUAD)])),
    ],
    ids=["same_directory", "parallel_directories", "referenced_path"],
)
def test_convert_takes_linear_time_for_images_with_same_name(label_path, image_path, label_text):
    call_counts = []
    for image_count in (40, 160):
        source = f"in{image_count}"
        for index in range(image_count):
            name = f"day{index}"
            write_file(Path(source, label_path.format(name)), label_text.replace("{}", name))
            write_quad_image(Path(source, image_path.format(name)))
        call_counts.append(count_function_calls(["convert", source, f"out{image_count}"]))
    assert call_counts[1] < 4.1 * call_counts[0]
