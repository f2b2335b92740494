"""`holotext find_errors` with the bundled model, and the training crops that its output selects."""

import json

import numpy as np
from mmengine.registry import init_default_scope

from holotext_mm.cli import main
from holotext_mm.plugin.data.datasets import TextDataset
from tests.support.shapes import compute_iou, make_box
from tests.support.sign_dataset import write_sign_dataset
from tests.support.signs import draw_sign


def test_find_errors_lists_miss_and_false_positive_for_crop_sampling(tmp_path, monkeypatch):
    image, [(_, labeled_box), (_, unlabeled_box)] = draw_sign(
        [(40, 40, "NORTH"), (700, 40, "STATION")], (960, 480)
    )
    blank_box = make_box(500, 400, 60, 20).ravel().tolist()
    instances = [dict(polygon=box, ignore=False) for box in (labeled_box, blank_box)]
    write_sign_dataset(tmp_path, image, instances)
    errors_path = tmp_path / "errors.json"
    monkeypatch.setenv("HOLOTEXT_DATA", str(tmp_path))
    assert main(["find_errors", "signs", "--out", str(errors_path)]) == 0

    miss, false_positive = json.loads(errors_path.read_text())["signs/a.png"]
    assert compute_iou(miss, blank_box) > 0.99
    assert compute_iou(false_positive, unlabeled_box) > 0.5

    init_default_scope("mmocr")
    np.random.seed(0)
    errors_path.write_text(json.dumps({"signs/a.png": [false_positive]}))
    crop = dict(type="RandomTextCrop", size=128, rotation_prob=0, on_errors=1)
    pipeline = [dict(type="LoadTrainingImage"), dict(type="LoadTextLabels"), crop]
    dataset = TextDataset("signs", "train", errors=str(errors_path), pipeline=pipeline)
    for _ in range(5):  # Only a crop of the unlabeled word has dark pixels and no labels.
        results = dataset[0]
        assert results["img"].min() < 80 and not results["gt_polygons"]
