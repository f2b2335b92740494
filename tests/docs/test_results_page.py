"""The model zoo, the metafiles and docs/results.csv agree, and name files that exist."""

import pytest
import torch
import yaml

from tools import results

ZOO_ROWS = [row for row in results.read_rows() if row["table"] == "zoo"]


def test_generated_files_match_csv():
    files = results.render_files()
    assert "| regions alone |" in files["docs/results.md"]
    assert {path: (results.ROOT / path).read_text("utf-8") for path in files} == files


@pytest.mark.parametrize("row", ZOO_ROWS, ids=lambda row: row["config"])
def test_zoo_row_has_its_files_and_one_metafile_entry(row):
    index = yaml.safe_load((results.ROOT / "model-index.yml").read_text())
    metafiles = [yaml.safe_load((results.ROOT / path).read_text()) for path in index["Import"]]
    (entry,) = [
        entry
        for metafile in metafiles
        for entry in metafile["Models"]
        if (entry["Config"], entry["Weights"]) == (f"configs/{row['config']}.py", row["checkpoint"])
    ]
    metrics = entry["Results"][0]["Metrics"]
    assert 100 * metrics[f"hmean-{row['protocol']}"] == pytest.approx(float(row["hmean"]))
    # tests/plugin/test_config_sweep.py trains every file in configs/ for one iteration.
    for path in (entry["Config"], entry["Weights"], entry["Metadata"].get("Training Config")):
        assert path is None or (results.ROOT / path).is_file()


@pytest.mark.parametrize("row", ZOO_ROWS, ids=lambda row: row["config"])
def test_checkpoint_names_training_config_of_zoo_row(row):
    checkpoint = torch.load(results.ROOT / row["checkpoint"], weights_only=True)
    assert checkpoint["meta"].get("train_config", "") == row["train_config"]
