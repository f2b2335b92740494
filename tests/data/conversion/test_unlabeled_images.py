"""`holotext convert --unlabeled`."""

from pathlib import Path

import pytest

from holotext_mm.cli import main
from tests.support.conversion import read_records, write_file, write_quad_image


def test_unlabeled_images_are_transposed_and_have_no_instances():
    write_quad_image("in/a/1.jpg")
    write_quad_image("in/b/1.jpg", orientation=6)
    write_file("in/a/gt_1.txt", "not read")
    assert main(["convert", "in", "out", "--unlabeled"]) == 0
    records = read_records("train").values()
    assert [(record["width"], record["height"]) for record in records] == [(96, 48), (48, 96)]
    for record in records:
        assert record["instances"] == [] and Path("out", record["img_path"]).is_file()


@pytest.mark.parametrize("source", ["in", "in/notes.txt"])
def test_unlabeled_source_without_images_is_rejected(source, capsys):
    write_file("in/notes.txt", "text")
    assert main(["convert", source, "out", "--unlabeled"]) == 1
    assert f"must be a directory of images, got {source}" in capsys.readouterr().err
    assert not Path("out").exists()
