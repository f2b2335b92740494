"""ProtocolMetric on the data samples that MMOCR's detectors return."""

import json
import multiprocessing

import numpy as np
import pytest

pytest.importorskip("mmengine")

import torch
from mmengine.evaluator import Evaluator
from mmengine.structures import InstanceData

from holotext_mm.cli import main
from holotext_mm.errors import InputError
from holotext_mm.plugin.evaluation.metrics import ProtocolMetric

# isort: split
from mmocr.structures import TextDetDataSample


def make_word_polygon(position):
    """Return the flat polygon of the word at `position` in a row of disjoint words."""
    return np.float32([0, 0, 80, 0, 80, 20, 0, 20]) + np.float32([100 * position, 0] * 4)


def make_sample(image_path, label_positions, score_by_position, ignored_positions=(), **metainfo):
    sample = TextDetDataSample(metainfo=dict(img_path=image_path, ori_shape=(20, 900), **metainfo))
    sample.gt_instances = InstanceData(
        polygons=[make_word_polygon(position) for position in label_positions],
        ignored=torch.tensor([position in ignored_positions for position in label_positions]),
    )
    sample.pred_instances = InstanceData(
        polygons=[make_word_polygon(position) for position in score_by_position],
        scores=torch.tensor(list(score_by_position.values())),
    )
    return sample


def evaluate_samples(samples, dataset_size=None, **options):
    evaluator = Evaluator(dict(type="mmocr.ProtocolMetric", **options))
    evaluator.process(samples)
    return evaluator.evaluate(dataset_size or len(samples))


def test_metric_applies_protocol_score_thr_and_prefix():
    samples = [
        make_sample("a", [0, 1, 2], {0: 0.9, 1: 0.1, 2: 0.9, 5: 0.2}, ignored_positions=[2]),
        make_sample("b", [], {}),
    ]
    assert evaluate_samples(samples, protocol="deteval") == pytest.approx(
        {"deteval/precision": 2 / 3, "deteval/recall": 1, "deteval/hmean": 0.8}
    )
    assert evaluate_samples(samples, score_thr=0.5, prefix="val") == pytest.approx(
        {"val/precision": 1, "val/recall": 0.5, "val/hmean": 2 / 3}
    )


def test_unknown_protocol_is_rejected():
    with pytest.raises(InputError, match=r"protocol must be one of .*got 'icdar'"):
        ProtocolMetric(protocol="icdar")


def test_cocotext_scores_match_eval_command_on_dump(tmp_path, capsys):
    instances = [
        {"polygon": make_word_polygon(index).tolist(), "legibility": value, "class": "handwritten"}
        for index, value in enumerate(["legible", "illegible"])
    ]
    sample = make_sample("/data/a.jpg", [0, 1], {1: 0.9, 4: 0.9, 0: 0.1}, [1], instances=instances)
    dump_path, label_path = tmp_path / "new/detections.jsonl", tmp_path / "labels.json"
    scores = evaluate_samples(
        [sample], protocol="cocotext", score_thr=0.5, prefix="", dump=dump_path
    )
    assert (scores["recall_legible"], scores["recall_illegible_handwritten"]) == (0, 1)
    label_path.write_text(json.dumps(dict(data_list=[dict(img_path="a.jpg", instances=instances)])))
    capsys.readouterr()
    assert main(["eval", str(dump_path), str(label_path), "--protocol", "cocotext", "--json"]) == 0
    assert scores.items() <= json.loads(capsys.readouterr().out).items()


def test_unwritable_dump_path_is_rejected_on_construction(tmp_path):
    with pytest.raises(InputError, match="it is a directory"):
        ProtocolMetric(dump=tmp_path)


def evaluate_shard(rank, output_directory):
    store_url = f"file://{output_directory}/store"
    torch.distributed.init_process_group("gloo", store_url, rank=rank, world_size=2)
    samples = [
        make_sample("a", [0], {0: 1.0}),
        make_sample("b", [0], {}),
        make_sample("c", [0], {1: 1.0}),
    ]
    padded_samples = samples + samples[:1]  # The sampler gives every rank the same count.
    dump_path = output_directory / "detections.jsonl"
    scores = evaluate_samples(padded_samples[rank::2], dataset_size=3, dump=dump_path)
    (output_directory / f"{rank}.json").write_text(json.dumps(scores))


@pytest.mark.slow
def test_distributed_evaluation_counts_each_image_once(tmp_path):
    context = multiprocessing.get_context("spawn")  # A fork would inherit other tests' locks.
    workers = [
        context.Process(target=evaluate_shard, args=(rank, tmp_path), daemon=True)
        for rank in (0, 1)
    ]
    for worker in workers:
        worker.start()
    for rank, worker in enumerate(workers):
        worker.join(120)
        assert json.loads((tmp_path / f"{rank}.json").read_text()) == pytest.approx(
            {"iou/precision": 1 / 2, "iou/recall": 1 / 3, "iou/hmean": 0.4}
        )
    lines = (tmp_path / "detections.jsonl").read_text().splitlines()
    assert [json.loads(line)["image"] for line in lines] == ["a", "b", "c"]
