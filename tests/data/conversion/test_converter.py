"""`holotext convert`: format detection, image formats, the report and invalid input."""

import json
from pathlib import Path

import pytest
from PIL import Image

from holotext_mm.cli import main
from holotext_mm.data.conversion import converter
from tests.support.conversion import (
    FLAT_QUAD,
    QUAD,
    QUAD_CSV,
    assert_label_matches_white_region,
    read_image_names,
    read_label_file,
    write_file,
    write_icdar_dataset,
    write_quad_image,
)

LABEL_FILES = {
    "in/gt/gt_A.txt": f"{QUAD_CSV},a, b",
    "in/imgs/Label.txt": "imgs/A.JPG\t" + json.dumps([dict(points=QUAD, transcription="a, b")]),
    "in/gt/A.json": dict(imagePath="..\\imgs\\A.JPG", shapes=[dict(label="a, b", points=QUAD)]),
    "in/coco.json": dict(
        images=[dict(id=1, file_name="C:\\old\\a.jpg", width=96, height=48)],
        annotations=[dict(image_id=1, bbox=[8, 16, 32, 8], text="a, b")],
    ),
    "in/A.csv": f'{QUAD_CSV},"a, b"',
    "in/imgs/page/A.xml": '<PcGts><Page imageFilename="A.JPG"><TextLine>'
    '<Coords points="8,16 40,16 40,24 8,24"/><TextEquiv><Unicode>a, b</Unicode></TextEquiv>'
    "</TextLine></Page></PcGts>",
    "in/A.xml": '<alto><Page><TextLine HPOS="8" VPOS="16" WIDTH="32" HEIGHT="8">'
    '<String CONTENT="a, b"/></TextLine></Page></alto>',
    "in/mmocr.json": dict(
        data_list=[dict(img_path="imgs/A.JPG", instances=[dict(polygon=FLAT_QUAD, text="a, b")])]
    ),
}


@pytest.mark.parametrize("label_path", LABEL_FILES)
def test_convert_detects_label_format(label_path, capsys):
    write_quad_image("in/imgs/A.JPG")
    write_quad_image("in/imgs/unlabeled.png")
    write_file("in/notes.txt", "Photos from Tuesday")
    write_file(label_path, LABEL_FILES[label_path])
    assert main(["convert", "in", "out"]) == 0
    instance = dict(
        polygon=FLAT_QUAD, bbox=[8, 16, 40, 24], bbox_label=0, ignore=False, text="a, b"
    )
    for split in ("train", "val"):  # The only image is in both splits.
        path = f"textdet_imgs/{split}/A.jpg"
        assert read_label_file(split)["data_list"] == [
            dict(img_path=path, height=48, width=96, instances=[instance])
        ]
        assert read_label_file(split)["metainfo"]["unit"] == (
            "line" if label_path.endswith(("Label.txt", "xml")) else "word"
        )
        assert Path("out", path).read_bytes() == Path("in/imgs/A.JPG").read_bytes()
    output = capsys.readouterr().out
    assert all(text in output for text in ("unlabeled.png", "notes.txt", "both splits"))


def test_converting_output_again_gives_identical_labels():
    write_icdar_dataset(2)
    assert main(["convert", "in", "out", "--unit", "line"]) == 0
    assert main(["convert", "out", "again"]) == 0
    assert read_label_file("train") == read_label_file("train", "again")


def test_label_outside_image_is_reported():
    write_icdar_dataset(2)
    write_file("in/gt_0.txt", f"{QUAD_CSV},in\n200,0,240,0,240,9,200,9,out")
    assert main(["convert", "in", "out"]) == 0
    note = f"skipped: labels outside their image (1)\n  {Path('in/gt_0.txt')}:2"
    assert note in Path("out/report.txt").read_text()


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("in/gt_1.txt", f"{QUAD_CSV},a\n1,2,3,a", "gt_1.txt:2: expected"),
        ("in/1.txt", "garbled", "1.txt:1: expected"),
        ("in/gt_1.txt", f"{QUAD_CSV},4,22,4,18,a", "gt_1.txt:1: more than eight numbers"),
        ("in/gt_1.txt", ".1,.1,.5,.1,.5,.2,.1,.2,a", "gt_1.txt:1: coordinates must be pixels"),
        ("in/gt_9.txt", f"{QUAD_CSV},a", "gt_9.txt: found no image '9'"),
        ("in/1.txt", f"{QUAD_CSV},a", "is also labeled at"),
        ("in/1.jpg", "not an image", "1.jpg: not a readable image"),
        ("in/1.json", dict(shapes=[]), "several formats"),
    ],
)
def test_invalid_input_is_reported_and_leaves_no_output(name, contents, message, capsys):
    write_icdar_dataset(2)
    write_file(name, contents)
    assert main(["convert", "in", "out"]) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_image_size_mismatch_is_rejected(capsys):
    write_quad_image("in/a.jpg")
    write_file("in/a.json", dict(shapes=[dict(points=QUAD)], imageWidth=192, imageHeight=96))
    assert main(["convert", "in", "out"]) == 1
    assert "(192, 96)" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["gif", "avif", "jp2", "ppm"])
def test_convert_accepts_every_image_format_of_detect(suffix):
    write_file("in/a.json", dict(imagePath=f"a.{suffix}", shapes=[dict(points=QUAD)]))
    Image.new("RGB", (96, 48)).save(f"in/a.{suffix}")
    assert main(["convert", "in", "out"]) == 0
    assert read_image_names("train") == {f"a.{suffix}"}


def test_multipage_tiff_is_converted_to_its_first_page():
    write_file("in/a.txt", QUAD_CSV)
    write_quad_image("first.png")
    with Image.open("first.png") as first:
        first.save("in/a.tif", save_all=True, append_images=[Image.new("RGB", (9, 9))])
    assert main(["convert", "in", "out"]) == 0
    assert read_image_names("train") == {"a.png"}
    assert_label_matches_white_region()


def test_empty_source_directory_is_rejected_without_listing_its_parent(monkeypatch, capsys):
    listed_directories = []
    monkeypatch.setattr(converter, "list_files", lambda root: listed_directories.append(root) or [])
    Path("empty").mkdir()
    assert main(["convert", "empty", "out"]) == 1
    assert "empty: found no labels" in capsys.readouterr().err
    assert listed_directories == [Path("empty")]
