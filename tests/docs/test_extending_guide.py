"""The compatibility table and the examples of docs/extending.md.

Run as a script, this file regenerates the table.
"""

import re
import shutil
import sys
from pathlib import Path

import pytest
import torch

from holotext_mm.cli import main
from holotext_mm.cli.experiment import read_config
from holotext_mm.errors import InputError
from holotext_mm.io.atomic_write import write_text
from tests.support.doc_shell import extract_code_blocks
from tests.support.shapes import compute_iou, make_box
from tests.support.tiny_detectors import (
    FIXED_SCALES,
    FPN,
    HEADS,
    build_detector,
    predict_on_blank_image,
)

GUIDE_PATH = Path(__file__).parents[2] / "docs/extending.md"
TABLE_PATTERN = re.compile(r"(?<=<!-- pairings -->\n).*?(?=<!-- end -->)", re.DOTALL)
NAMED_CODE_BLOCK_PATTERN = re.compile(r"`(\w+\.py)`:\n\n```python\n(.*?)```", re.DOTALL)
POSTPROCESSORS = ["GraphPartition", "LineFormation", "Core", "DB", "TextSnake", "FCE", "PAN", "PSE"]


def classify_combination(head, postprocessor):
    """Return the table cell: "yes", "one scale" or "no". Every model that builds must also run."""
    try:
        models = [build_detector(head, postprocessor)]
    except InputError as error:
        assert head in str(error) and f"{postprocessor}Postprocessor needs" in str(error)
        return "no"
    if head in ("SideOutputHead", "CoreHead") or postprocessor in (
        "GraphPartition",
        "LineFormation",
    ):
        models.append(build_detector(head, postprocessor, "DBNet"))
    try:
        refiner = dict(type="BackgroundSuppression")
        models.append(build_detector(head, postprocessor, scales=FIXED_SCALES, refiner=refiner))
        cell = "yes"
    except InputError as error:
        assert "model.scales=None" in str(error)
        cell = "one scale"
    for model in models:
        detections = predict_on_blank_image(model, scale_factor=(1, 1))
        assert len(detections.polygons) == len(detections.scores)
    return cell


def generate_table():
    rows = [["head \\ postprocessor", *POSTPROCESSORS], ["---"] * (len(POSTPROCESSORS) + 1)]
    for head in HEADS:
        rows.append([f"`{head}`", *(classify_combination(head, name) for name in POSTPROCESSORS)])
    return "\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows) + "\n"


@pytest.mark.slow
def test_compatibility_table_is_current():
    assert TABLE_PATTERN.search(GUIDE_PATH.read_text("utf-8"))[0] == generate_table()


@pytest.mark.slow
def test_custom_component_example_trains_and_detects(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for file_name, code in NAMED_CODE_BLOCK_PATTERN.findall(GUIDE_PATH.read_text("utf-8")):
        Path(file_name).write_text(code)
    options = ["train_cfg.max_iters=2", "train_dataloader.batch_size=2"]
    options += ["val_dataloader.dataset.length=1"]
    assert main(["train", "mine.py", "--cfg-options", *options]) == 0
    assert "icdar/hmean" in capsys.readouterr().out
    checkpoint, image_path = "work_dirs/mine/iter_2.pth", GUIDE_PATH.parent / "images/sample.jpg"
    assert main(["draw_stages", "mine.py", checkpoint, str(image_path), "stages.png"]) == 0
    shutil.copy(image_path, "photo.jpg")
    namespace = {}
    code = extract_code_blocks(GUIDE_PATH, "python")[-1]
    exec(code.replace("iter_300", "iter_2"), namespace)
    assert namespace["result"].image.ndim == 3
    assert main(["export", "mine.py", checkpoint]) == 1
    assert "only holotext's built-in components" in capsys.readouterr().err

    neck_config = read_config("fpnc.py").model.neck
    assert type(build_detector("CoreHead", "Core", neck=neck_config).neck).__name__ == "FPNC"

    # Two halves of a word, which only the refiner joins.
    region = torch.zeros(1, 12, 12)
    region[:, 3:5, 2:5] = region[:, 3:5, 6:10] = 1
    model = build_detector(
        "CoreHead",
        "Core",
        det_head=dict(type="RegionHead", postprocessor=dict(type="UprightBoxes")),
        neck=FPN,
        scales=dict(type="FixedScales", longest_sides=96),
        refiner=dict(type="CloseGaps"),
    )
    assert isinstance(model.det_head, sys.modules["my_parts"].RegionHead)
    model.det_head.forward = lambda *args: dict(region=20 * region - 10)
    (polygon,) = predict_on_blank_image(model, (96, 96)).polygons
    assert compute_iou(polygon, make_box(48, 32, 64, 16)) > 0.9


if __name__ == "__main__":
    guide_text = GUIDE_PATH.read_text("utf-8")
    write_text(GUIDE_PATH, TABLE_PATTERN.sub(lambda _: generate_table(), guide_text))
