"""`holotext compare` on detectors with known outputs."""

import argparse
import csv
import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image, ImageDraw, ImageFont

from holotext_mm import weights_path
from holotext_mm.cli import compare
from holotext_mm.cli.experiment import read_config
from holotext_mm.errors import InputError
from holotext_mm.io.annotations import LabelFile
from holotext_mm.plugin.evaluation.comparison_table import format_latex, format_markdown

# isort: split
from mmocr.models.textdet import DBPostprocessor, SingleStageTextDetector
from mmocr.registry import MODELS

# In the style of MMOCR's configs: no plugin import, a Resize, and a dataset that does not exist.
CONFIG = """
model = dict(type="InkDetector", data_preprocessor=dict(type="TextDetDataPreprocessor"))
test_dataloader = dict(dataset=dict(type="ConcatDataset", datasets=[dict(
    type="OCRDataset", ann_file="absent.json", pipeline=[
        dict(type="LoadImageFromFile"),
        dict(type="Resize", scale=(320, 320), keep_ratio=True),
        dict(type="LoadOCRAnnotations", with_polygon=True, with_bbox=True, with_label=True),
        dict(type="FixInvalidPolygon"),
        dict(type="PackTextDetInputs", meta_keys=("img_path", "ori_shape", "scale_factor")),
    ])]))
"""


@MODELS.register_module()
class InkDetector(SingleStageTextDetector):
    """Detects regions that are darker than its one weight, and scores them by darkness."""

    def __init__(self, **options):
        super(SingleStageTextDetector, self).__init__(**options)
        self.threshold = torch.nn.Parameter(torch.zeros(1))

    def predict(self, inputs, data_samples):
        gray = inputs[:, 0] / 255
        postprocessor = DBPostprocessor("quad", unclip_ratio=0.1)
        return postprocessor((1 - gray) * (gray < self.threshold), data_samples)


@pytest.fixture(autouse=True)
def comparison_inputs(tmp_path, monkeypatch):
    """A config, two checkpoints and a dataset of two images.

    The first image has a black word. The second has a black word, a gray word and an EXIF
    rotation. all.pth detects both colors, and black.pth only black.
    """
    monkeypatch.chdir(tmp_path)
    Path("dataset").mkdir()
    records = []
    for name, gray_by_top, orientation in (("one", {10: 0}, 1), ("two", {10: 0, 60: 128}, 6)):
        image, exif, instances = Image.new("RGB", (160, 100), "white"), Image.Exif(), []
        for top, gray in gray_by_top.items():
            image.paste((gray,) * 3, (20, top, 120, top + 20))
            polygon = [20, top, 120, top, 120, top + 20, 20, top + 20]
            instances.append(dict(polygon=polygon, ignore=False))
        exif[ExifTags.Base.Orientation] = orientation
        image.save(f"dataset/{name}.jpg", exif=exif, quality=95)
        records.append(dict(img_path=f"{name}.jpg", instances=instances))
    Path("dataset/textdet_test.json").write_text(json.dumps(dict(data_list=records)))
    Path("ink.py").write_text(CONFIG)
    for name, threshold in (("all", 0.8), ("black", 0.25)):
        torch.save(dict(state_dict={"threshold": torch.tensor([threshold])}), f"{name}.pth")


def run_compare(arguments):
    """Run the command and return the rows of its CSV file."""
    parser = argparse.ArgumentParser()
    compare.add_arguments(parser)
    args = parser.parse_args([*arguments.split(), "--data", "dataset", "--out", "out"])
    assert compare.run_command(args) == 0
    with open("out/comparison.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def get_column(rows, name):
    return [float(row[name]) for row in rows]


def test_compare_writes_table_and_draws_image_with_largest_difference(capsys):
    rows = run_compare("ink.py all.pth ink.py black.pth --draw 1")
    assert get_column(rows, "precision") == [1, 1]
    assert get_column(rows, "recall") == [1, 0.666667]
    assert get_column(rows, "hmean") == [1, 0.8]
    assert get_column(rows, "megabytes") == [4e-6] * 2
    assert min(get_column(rows, "ms_per_image")) > 0
    last_line = capsys.readouterr().out.splitlines()[-1]
    assert last_line.split()[:5] == ["ink", "#2", "1.0000", "0.6667", "0.8000"]

    (image_path,) = Path("out").glob("*.jpg")
    assert image_path.name == "001_two.jpg"
    # The center of the gray word is green in the left panel and red in the right one.
    left_pixel, right_pixel = np.asarray(Image.open(image_path), int)[48 + 280, [280, 648 + 280]]
    assert (left_pixel.argmax(), right_pixel.argmax()) == (1, 0)


def test_score_thr_applies_per_detector():
    rows = run_compare("ink.py all.pth ink.py all.pth --score-thr 0.3 0.7")
    assert get_column(rows, "hmean") == [1, 0.8]


def test_limit_and_protocol_are_applied_and_recorded():
    (row,) = run_compare("ink.py black.pth --limit 1 --protocol deteval --draw 0")
    assert (row["images"], row["protocol"], row["hmean"]) == ("1", "deteval", "1.0")
    for file_name in ("comparison.md", "comparison.tex"):
        assert "dataset (deteval, 1 of 2 test images)" in Path("out", file_name).read_text()


def test_names_replace_config_names():
    run_compare("ink.py all.pth ink.py black.pth --names Ours DBNet++ --draw 0")
    rows = Path("out/comparison.md").read_text().splitlines()[2:]
    assert [row.split(" | ")[0] for row in rows] == ["| Ours", "| DBNet++"]


def test_second_comparison_deletes_only_unedited_drawings_of_its_dataset():
    run_compare("ink.py all.pth ink.py black.pth")
    assert Path("out/002_one.jpg").exists()
    shutil.copy("dataset/one.jpg", "out/003_one.jpg")
    shutil.copy("out/002_one.jpg", "out/004_other_dataset.jpg")
    run_compare("ink.py all.pth --limit 1")
    names = sorted(path.name for path in Path("out").glob("*.jpg"))
    assert names == ["001_one.jpg", "003_one.jpg", "004_other_dataset.jpg"]


@pytest.mark.slow
def test_detector_predicts_label_unit_of_each_dataset():
    image, font = Image.new("RGB", (400, 100), "white"), ImageFont.load_default(32)
    draw, boxes = ImageDraw.Draw(image), []
    for left, word in ((20, "Platform"), (155, "heights")):
        draw.text((left, 30), word, "black", font)
        boxes.append(draw.textbbox((left, 30), word, font))
    line_box = (boxes[0][0], boxes[0][1], boxes[1][2], boxes[1][3])
    for name, unit, labels in (("lines", "line", [line_box]), ("dataset", "word", boxes)):
        Path(name).mkdir(exist_ok=True)
        image.save(f"{name}/sign.png")
        instances = [
            dict(polygon=[x0, y0, x1, y0, x1, y1, x0, y1], ignore=False)
            for x0, y0, x1, y1 in labels
        ]
        records = [dict(img_path="sign.png", instances=instances)]
        LabelFile(records, unit).write(Path(name, "textdet_test.json"))
    shutil.copy(weights_path(model="lite"), "lite.pth")
    rows = run_compare("lite lite.pth --draw 0 --data lines")
    assert [(row["unit"], row["hmean"]) for row in rows] == [("line", "1.0"), ("word", "1.0")]


def test_csv_escapes_names_that_look_like_formulas():
    Path("=1+2,é.py").write_text(CONFIG)
    (row,) = run_compare("=1+2,é.py all.pth")
    assert (row["detector"], row["config"]) == ("'=1+2,é", "'=1+2,é.py")


@pytest.mark.parametrize(
    ("state_dict", "message"),
    [
        (dict(other=torch.zeros(1)), "it lacks the tensor threshold"),
        (dict(threshold=torch.zeros(2)), r"threshold has the shape \[2\]"),
        ({}, "it lacks the tensor threshold"),
    ],
)
def test_incompatible_checkpoint_is_rejected(state_dict, message):
    torch.save(state_dict, "other.pth")
    with pytest.raises(InputError, match=rf"ink\.py: other\.pth does not fit.*: {message}"):
        run_compare("ink.py all.pth ink.py other.pth")
    assert not list(Path("out").iterdir())


def test_unexpected_checkpoint_keys_are_reported(capsys):
    torch.save({"module.threshold": torch.tensor([0.8]), "unused": torch.zeros(1)}, "more.pth")
    assert get_column(run_compare("ink.py more.pth"), "hmean") == [1]
    assert "does not use tensors of more.pth: 1 (unused" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ink.py", "a checkpoint after each config"),
        ("ink.py absent.pth", "absent.pth: No such file"),
        ("absent.py all.pth", "no config file absent.py"),
        ("ink.py all.pth --score-thr 0.1 0.2", r"one per detector \(1\), got 2"),
        ("ink.py all.pth --score-thr nan", r"--score-thr must be a number in \[0, 1\], got nan"),
        ("ink.py all.pth --protocol iou deteval", r"one per dataset \(1\), got 2"),
        ("ink.py all.pth --names a b", r"one value per detector \(1\), got 2"),
        ("ink.py all.pth --set icdar15", "Did you mean 'icdar2015'"),
        ("ink.py all.pth --limit 0", "--limit must be an integer >= 1, got 0"),
        ("ink.py all.pth --device abacus", "not available"),
        ("ink.py all.pth --split train", "textdet_train.json is missing"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        run_compare(arguments)


def test_unwritable_csv_is_rejected_before_detectors_load():
    Path("out/comparison.csv").mkdir(parents=True)
    with pytest.raises(InputError, match=r"cannot write .*comparison\.csv"):
        run_compare("ink.py absent.pth")


def test_errors_name_corrupt_and_missing_images():
    Path("dataset/two.jpg").write_text("not an image")
    with pytest.raises(InputError, match=r"two\.jpg: not a readable image"):
        run_compare("ink.py all.pth")
    Path("dataset/two.jpg").unlink()
    with pytest.raises(InputError, match=r"missing: 1, such as .*two\.jpg"):
        run_compare("ink.py all.pth")


def test_several_datasets_have_own_protocols_columns_and_images():
    shutil.copytree("dataset", "first_image")
    labels = json.loads(Path("dataset/textdet_test.json").read_text())
    del labels["data_list"][1:]
    Path("first_image/textdet_test.json").write_text(json.dumps(labels))
    rows = run_compare("ink.py all.pth ink.py black.pth --data first_image --protocol cocotext iou")
    assert get_column(rows, "hmean") == [1, 1, 1, 0.8]
    assert [row["protocol"] for row in rows] == ["cocotext", "cocotext", "iou", "iou"]
    header, *_, last_row = Path("out/comparison.md").read_text().splitlines()
    assert header.split(" | ")[2::3] == [r"first\_image (cocotext) P", "dataset (iou) P"]
    assert last_row == "| ink #2 | 0.0 | 100.0 | 100.0 | 100.0 | 100.0 | 66.7 | 80.0 |"
    expected_row = r"ink \#2 & 0.0 & 100.0 & 100.0 & 100.0 & 100.0 & 66.7 & 80.0 \\"
    assert expected_row in Path("out/comparison.tex").read_text().splitlines()
    directory_names = sorted(path.parent.name for path in Path("out").rglob("*.jpg"))
    assert directory_names == ["dataset", "dataset", "first_image"]


@pytest.mark.parametrize(
    ("format_tables", "expected"),
    [
        (format_markdown, r"\[a\_b\]\|&#60;i&#62;&#38;\\input{x} 5%--\\udcff"),
        (
            format_latex,
            r"{[}a\_b]\textbar{}\textless{}i\textgreater{}\&\textbackslash{}input\{x\} "
            r"5\%-{}-\textbackslash{}udcff",
        ),
    ],
)
def test_tables_escape_detector_and_dataset_names(format_tables, expected):
    name = "[a_b]|<i>&\\input{x}\n5%--\udcff"
    row = dict(detector=name, protocol="iou", million_parameters=1, precision=1, recall=1, hmean=1)
    row |= dict(split="test", images=1, split_images=1)
    text = format_tables({name: [row]})
    assert text.count(expected) >= 2 and "\\input{x}\n" not in text


@pytest.mark.slow
def test_compare_script_runs_panet(monkeypatch, capsys):
    Path("pan.py").write_text(
        '_base_ = "mmocr::textdet/panet/_base_panet_resnet18_fpem-ffm.py"\n'
        "_base_.test_pipeline[1].short_size = 64\n"
    )
    with MODELS.switch_scope_and_registry("mmocr"):
        torch.save(MODELS.build(read_config("pan.py").model).state_dict(), "pan.pth")
    monkeypatch.setattr(sys, "argv", ["compare.py", "pan.py", "pan.pth", "--data", "dataset"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / "tools/compare.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines()[-1].startswith("pan ")
