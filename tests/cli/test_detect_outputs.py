"""The output files of `holotext detect`: naming, repeated runs and write failures."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from holotext_mm import Detector
from holotext_mm.cli import main
from holotext_mm.data.splits import read_record_image
from tests.support.detect_command import run_detect
from tests.support.image_files import build_exif, save_pixels, save_two_page_tiff


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_labelme_image_paths(directory):
    label_paths = Path(directory).glob("*.json")
    return {path.name: json.loads(path.read_text())["imagePath"] for path in label_paths}


def read_data_list(path):
    return json.loads(Path(path).read_text())["data_list"]


def read_file_contents(directory):
    return {path: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize("option", ["draw", "crops", "strokes", "icdar", "labelme", "mmocr"])
def test_failed_write_leaves_no_partial_output(capsys, sign, option):
    resource = pytest.importorskip("resource")
    save_pixels(sign[0], "a.png")
    arguments = "a.png", "--mmocr=out/a.json" if option == "mmocr" else f"--{option}=out"
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, original_limits[1]))  # Simulates a full disk.
    try:
        exit_status, _, stderr = run_detect(capsys, *arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert (exit_status, os.listdir("out")) == (1, []) and "cannot write out/" in stderr
    assert run_detect(capsys, *arguments).exit_status == 0 and os.listdir("out")


@pytest.mark.parametrize("option", ["--draw=a.png", "--icdar=a.png/out", "--mmocr=a.png/a.json"])
def test_unwritable_output_fails_before_detection(capsys, sign, option):
    save_pixels(sign[0], "a.png")
    exit_status, records, stderr = run_detect(capsys, "a.png", option)
    assert (exit_status, records) == (1, []) and "cannot write" in stderr


def test_interrupted_run_writes_no_mmocr_file(capsys, monkeypatch, sign):
    save_pixels(sign[0], "a.png", "b.png")
    original_detect_page = Detector.detect_page

    def interrupt_second_image(detector, page):
        if page.path == "b.png":
            raise KeyboardInterrupt
        return original_detect_page(detector, page)

    monkeypatch.setattr(Detector, "detect_page", interrupt_second_image)
    output = run_detect(capsys, "--threads=1", ".", "--mmocr=out/all.json")
    assert (output.exit_status, output.image_paths, os.listdir("out")) == (130, ["a.png"], [])


def test_images_without_valid_checksum_are_not_overwritten_or_deleted(capsys, sign):
    save_pixels(sign[0], "a.png")
    options = [f"--{name}=out" for name in ("draw", "crops", "strokes")]
    assert [run_detect(capsys, "a.png", *options).exit_status for _ in range(2)] == [0, 0]
    extra_crop_paths = [f"out/a.word{index:04d}.png" for index in range(4, 12)]
    save_pixels(sign[0], "out/a.boxes.png", *extra_crop_paths)
    with open("out/a.strokes.png", "ab") as file:
        file.write(b"\0")
    expected_contents = read_file_contents("out")
    exit_status, _, stderr = run_detect(capsys, "a.png", *options, "--icdar=res")
    assert exit_status == 1
    assert "a.boxes.png has no valid" in stderr and "a.strokes.png has no valid" in stderr
    assert read_file_contents("out") == expected_contents
    assert os.listdir("res") == ["res_a.txt"]


def test_user_image_with_output_name_pattern_is_treated_as_input(capsys, sign):
    save_pixels(sign[0], "in/moving.boxes.png")
    for _ in range(2):
        output = run_detect(capsys, "in", "--draw=in")
        assert (output.exit_status, output.image_paths) == (0, ["in/moving.boxes.png"])


def test_second_run_deletes_stale_crops_and_excludes_crops_from_inputs(capsys, sign):
    save_pixels(sign[0], "in/straße.png")
    run_detect(capsys, "in", "--crops=in/out")
    save_pixels(sign[0][:110], "in/straße.png")
    exit_status, records, _ = run_detect(capsys, "in", "--crops=in/out")
    assert (exit_status, len(records), len(os.listdir("in/out"))) == (0, 1, 2)


def test_second_run_excludes_page_copies_from_inputs(capsys, sign):
    save_pixels(sign[0], "in/straße.png", "in/book.page1.png")
    save_two_page_tiff(sign[0], "in/two.tif")
    first, second = (run_detect(capsys, "in", f"--mmocr=in/{stem}.json") for stem in "ab")
    assert first == second and len(second.records) == 4 and Path("in/two.page2.png").exists()


def test_page_copy_is_numbered_when_different_image_has_its_name(capsys, sign):
    save_two_page_tiff(sign[0], "two.tif")
    Image.new("RGB", (480, 240)).save("two.page1.png")
    for stem in "ab":
        assert run_detect(capsys, "two.tif", f"--mmocr={stem}.json").exit_status == 0
    first, second = read_data_list("b.json")
    assert (first["img_path"], second["img_path"]) == ("two.page1-2.png", "two.page2.png")
    assert (read_record_image(first) == sign[0]).all()
    assert Image.open("two.page1.png").getbbox() is None


def test_mmocr_labels_reference_transposed_copy_of_exif_rotated_image(capsys, sign):
    save_pixels(np.rot90(sign[0]), "rotated.png", exif=build_exif(6))
    run_detect(capsys, "rotated.png", "--mmocr=labels.json")
    [record] = read_data_list("labels.json")
    assert (read_record_image(record) == sign[0]).all() and len(record["instances"]) == 4


def test_duplicate_stems_are_numbered_and_edited_labels_are_preserved(capsys, sign):
    save_pixels(sign[0], "in/a/straße.png", "in/b/straße.png")
    options = [f"--{name}=out" for name in ("draw", "crops", "strokes", "icdar", "labelme")]
    assert run_detect(capsys, "in", *options).exit_status == 0
    assert len(os.listdir("out")) == 2 * (4 + 4)  # Per image: 4 crops and 4 other outputs.
    assert read_labelme_image_paths("out")["straße-2.json"] == "../in/b/straße.png"
    Path("out/straße.json").write_text("corrected")
    exit_status, _, stderr = run_detect(capsys, "in", "--labelme=out")
    assert exit_status == 1 and "exists" in stderr
    assert Path("out/straße.json").read_text() == "corrected"


def test_added_image_with_duplicate_stem_gets_new_labelme_file(capsys, sign):
    save_pixels(sign[0], "in/b/IMG_1.png")
    run_detect(capsys, "in", "--labelme=labels", "--icdar=res")
    save_pixels(sign[0], "in/a/IMG_1.png")
    run_detect(capsys, "in", "--labelme=labels", "--icdar=res")
    expected = {"IMG_1.json": "../in/b/IMG_1.png", "IMG_1-2.json": "../in/a/IMG_1.png"}
    assert read_labelme_image_paths("labels") == expected
    assert os.listdir("res") == ["res_IMG_1.txt"]
    os.rename("in", "moved")
    exit_status, _, stderr = run_detect(capsys, "moved", "--labelme=labels")
    assert exit_status == 1 and "imagePath is not an existing file" in stderr
    assert read_labelme_image_paths("labels") == expected


def test_added_tiff_with_duplicate_stem_gets_new_page_copies(capsys, sign):
    save_two_page_tiff(sign[0], "in/b/doc.tif")
    run_detect(capsys, "in", "--labelme=labels", "--mmocr=labels/mmocr.txt")
    second_page = Image.new("L", (7, 7))
    save_pixels(
        np.zeros((8, 8), np.uint8), "in/a/doc.tif", save_all=True, append_images=[second_page]
    )
    run_detect(capsys, "in", "--labelme=labels")
    image_widths = {
        label_name: Image.open(f"labels/{image_path}").width
        for label_name, image_path in read_labelme_image_paths("labels").items()
    }
    assert image_widths == {
        "doc.page1.json": 480,
        "doc.page2.json": 9,
        "doc.page1-2.json": 8,
        "doc.page2-2.json": 7,
    }
    assert len(os.listdir("labels")) == 9


def test_eval_accepts_detect_output_for_tiff_pages_and_exif_rotated_images(capsys, sign):
    second_page = Image.fromarray(sign[0][:110])
    save_pixels(sign[0], "in/two.tif", save_all=True, append_images=[second_page])
    save_pixels(np.rot90(sign[0]), "in/rotated.jpg", exif=build_exif(6))
    assert main(["detect", "in", "--mmocr=labels/all.json"]) == 0
    Path("detections.jsonl").write_text(capsys.readouterr().out)
    assert main(["eval", "detections.jsonl", "labels/all.json", "--json"]) == 0
    stdout, stderr = capsys.readouterr()
    scores = json.loads(stdout)
    assert (scores["hmean"], scores["images"], stderr) == (1, 3, "")


@pytest.mark.parametrize("option", ["--labelme=labels", "--mmocr=labels/all.json"])
def test_convert_accepts_label_files_from_detect(capsys, sign, option):
    save_pixels(sign[0], "in/a/straße.png", "in/b/straße.png")
    detections = run_detect(capsys, "in", option).records[0]["instances"]
    assert main(["convert", "labels", "dataset"]) == 0
    [record] = read_data_list("dataset/textdet_val.json")
    expected_polygons = [np.ravel(instance["polygon"]).tolist() for instance in detections]
    assert [instance["polygon"] for instance in record["instances"]] == expected_polygons
