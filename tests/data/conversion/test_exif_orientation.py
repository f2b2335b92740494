"""`holotext convert` on images with an EXIF orientation."""

import pytest
from PIL import Image, ImageOps

from holotext_mm.cli import main
from tests.support.conversion import (
    QUAD,
    QUAD_CSV,
    assert_label_matches_white_region,
    read_instances,
    write_file,
    write_quad_image,
)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("exif_mode", ["shown", "stored"])
def test_labels_match_image_after_exif_transpose(orientation, exif_mode, suffix):
    write_quad_image(f"in/a.{suffix}", orientation)
    write_quad_image("plain.png", orientation)
    with Image.open("plain.png") as image:
        corners = (ImageOps.exif_transpose(image) if exif_mode == "shown" else image).getbbox()
    write_file("in/a.json", dict(shapes=[dict(shape_type="rectangle", points=corners)]))
    options = ["--exif", "stored"] if exif_mode == "stored" else []
    assert main(["convert", "in", "out", *options]) == 0
    assert_label_matches_white_region()


def test_exif_mode_is_inferred_from_declared_size():
    write_quad_image("in/a.jpg", orientation=6)
    write_file("in/a.json", dict(shapes=[dict(points=QUAD)], imageWidth=96, imageHeight=48))
    assert main(["convert", "in", "out"]) == 0
    assert_label_matches_white_region()


def test_label_coordinates_take_precedence_over_declared_size():
    write_quad_image("in/a.jpg", orientation=8)
    shape = dict(shape_type="rectangle", points=[[16, 56], [24, 88]])
    write_file("in/a.json", dict(shapes=[shape], imageWidth=96, imageHeight=48))
    assert main(["convert", "in", "out"]) == 0
    assert_label_matches_white_region()


def test_ambiguous_exif_mode_requires_option(capsys):
    write_quad_image("in/a.jpg", orientation=6)
    images = [dict(id=1, file_name="a.jpg", width=96, height=48)]  # As Label Studio writes it.
    write_file(
        "in/a.json", dict(images=images, annotations=[dict(image_id=1, bbox=[24, 8, 8, 32])])
    )
    assert main(["convert", "in", "out"]) == 1
    assert "--exif shown" in capsys.readouterr().err
    assert main(["convert", "in", "out", "--exif", "shown"]) == 0
    assert_label_matches_white_region()


def test_exif_mode_of_unambiguous_image_applies_to_others():
    for name, line in dict(a=QUAD_CSV, b="70,0,90,0,90,9,70,9").items():
        write_quad_image(f"in/{name}.jpg", orientation=6)
        write_file(f"in/{name}.txt", line)
    assert main(["convert", "in", "out"]) == 0
    assert read_instances()["a"][0]["bbox"] == [24, 8, 32, 40]
