"""Class names and transcripts in `holotext convert`."""

import pytest

from holotext_mm.cli import main
from tests.support.conversion import (
    FLAT_QUAD,
    QUAD,
    QUAD_CSV,
    read_instances,
    write_file,
    write_quad_image,
)


def write_labelme_dataset(**labels_by_stem):
    for stem, labels in labels_by_stem.items():
        write_quad_image(f"in/{stem}.jpg")
        shapes = [label if isinstance(label, dict) else dict(label=label) for label in labels]
        write_file(f"in/{stem}.json", dict(shapes=[dict(shape, points=QUAD) for shape in shapes]))


def read_transcripts():
    return {
        name: [instance.get("text") for instance in instances]
        for name, instances in read_instances().items()
    }


def test_single_labelme_name_is_treated_as_class():
    write_labelme_dataset(a=["plate", "###"], b=[dict(label="plate", description="AB 12")])
    assert main(["convert", "in", "out"]) == 0
    assert read_transcripts() == dict(a=[None, "###"], b=["AB 12"])


def test_varied_labelme_names_are_treated_as_transcripts():
    write_labelme_dataset(a=["the", "red", "plate"], b=["the", "text"])
    assert main(["convert", "in", "out"]) == 0
    assert read_transcripts() == dict(a=["the", "red", "plate"], b=["the", None])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--transcripts"], ["car", "plate"]),
        (["--classes", "all"], [None, None]),
        (["--classes", "plate"], [None]),
        (["--classes", "plate", "--transcripts"], ["car", None]),
    ],
)
def test_repeated_label_names_require_classes_or_transcripts_option(options, expected, capsys):
    write_labelme_dataset(a=["car", "plate"], b=["car", "plate"])
    assert main(["convert", "in", "out"]) == 1
    assert "'car' (2), 'plate' (2)" in capsys.readouterr().err
    assert main(["convert", "in", "out", "--classes", "plaet"]) == 1
    assert main(["convert", "in", "out", *options]) == 0
    assert read_transcripts() == dict(a=expected, b=expected)


def test_placeholder_transcript_is_cleared():
    write_quad_image("in/a.jpg")
    write_file("in/a.txt", f"{QUAD_CSV},plate\n0,0,9,0,9,9,0,9,plate")
    assert main(["convert", "in", "out"]) == 0
    assert read_transcripts() == dict(a=[None, None])


def test_non_text_coco_category_is_dropped(capsys):
    write_quad_image("in/a.jpg")
    boxes = {1: [0, 0, 90, 40], 2: [8, 16, 32, 8]}
    data = dict(
        images=[dict(id=1, file_name="a.jpg")],
        categories=[dict(id=1, name="car"), dict(id=2, name="plate")],
        annotations=[
            dict(image_id=1, category_id=category_id, bbox=box)
            for category_id, box in boxes.items()
        ],
    )
    write_file("in/coco.json", data)
    assert main(["convert", "in", "out"]) == 1
    assert "--classes" in capsys.readouterr().err
    assert main(["convert", "in", "out", "--classes", "plate"]) == 0
    assert [instance["polygon"] for instance in read_instances()["a"]] == [FLAT_QUAD]
