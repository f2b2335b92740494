"""The `holotext pages` command."""

import json

import pytest

from holotext_mm.cli import main
from tests.support.page_sources import page_source_root  # noqa: F401


def read_train_records(dataset_directory):
    return json.loads((dataset_directory / "textdet_train.json").read_text())["data_list"]


@pytest.mark.slow
def test_pages_command_builds_datasets_atomically_without_overwriting(
    page_source_root,  # noqa: F811
    tmp_path,
    monkeypatch,
    capsys,
):
    monkeypatch.setenv("HOLOTEXT_DATA", str(tmp_path))
    command = ["pages", "--engines", "pdf", "charts", "--share", "0.01", "--sources"]
    assert main([*command, str(tmp_path / "missing")]) == 1
    assert "apt-get install" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())

    assert main([*command, str(page_source_root)]) == 0
    pdf_records = read_train_records(tmp_path / "pages_pdf")
    chart_records = read_train_records(tmp_path / "pages_charts")
    assert (len(pdf_records), len(chart_records)) == (3, 6)
    assert [word["text"] for word in pdf_records[0]["instances"]] == ["A", "short", "manual"]
    assert all(record["exact"] and record["lines"] for record in pdf_records + chart_records)

    assert main([*command, str(page_source_root)]) == 1  # The directories now exist.
