"""The outputs of `train`, `test` and `export`: checked early and written atomically."""

import pickle
from pathlib import Path

import pytest

from holotext_mm import weights_path
from holotext_mm.cli import main
from tests.support.training_runs import (
    CHECKPOINT_HOOK,
    call_after_each_step,
    limit_file_size,
    one_weight_config,  # noqa: F401
    run_training,
)

pytestmark = pytest.mark.usefixtures("one_weight_config")


@pytest.mark.parametrize(
    "command",
    [
        "train one_weight.py --work-dir file/run",
        f"train one_weight.py --cfg-options {CHECKPOINT_HOOK}.out_dir=file",
        "test one_weight.py absent.pth --show-dir file/visualizations",
        "test one_weight.py blocked --save-preds --work-dir .",
        "export lite absent.pth -o file/model.onnx",
    ],
)
def test_unwritable_output_is_rejected_before_computation(command, monkeypatch, capsys):
    Path("file").touch()
    Path("blocked_predictions.pkl").mkdir()
    call_after_each_step(monkeypatch, lambda: pytest.fail("training started"))
    assert main(command.split()) == 1
    assert "cannot write" in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.slow
def test_save_preds_writes_pickle_to_work_directory():
    run_training()
    command = ["test", "one_weight.py", "run/iter_2.pth", "--work-dir", "run", "--save-preds"]
    assert main(command) == 0
    predictions = pickle.loads(Path("run/iter_2.pth_predictions.pkl").read_bytes())
    assert predictions == [dict(weight=0.75)] * 2


@pytest.mark.slow
def test_failed_export_keeps_existing_file(capsys):
    Path("out").mkdir()
    Path("out/model.onnx").write_text("earlier")
    with limit_file_size(10**6):
        assert main(["export", "lite", weights_path(model="lite"), "-o", "out/model.onnx"]) == 1
    assert "cannot write out/model.onnx" in capsys.readouterr().err
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]
