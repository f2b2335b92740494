"""Atomic creation of the output directory of `holotext convert`."""

import subprocess
import sys
from pathlib import Path

import pytest

from holotext_mm.cli import main
from holotext_mm.data.dataset_writer import create_directory_atomically
from tests.support.conversion import (
    read_image_names,
    write_file,
    write_icdar_dataset,
)


def test_nonempty_output_directory_is_rejected():
    write_icdar_dataset(2)
    write_file("out/existing.txt", "existing")
    assert main(["convert", "in", "out"]) == 1
    assert [path.name for path in Path("out").iterdir()] == ["existing.txt"]


def test_empty_output_directory_keeps_its_inode(monkeypatch):
    write_icdar_dataset(2)
    Path("disk/lost+found").mkdir(parents=True)
    monkeypatch.chdir("disk")
    original_inode = Path().stat().st_ino
    assert main(["convert", "../in", "."]) == 0
    assert Path("../disk").stat().st_ino == original_inode
    assert len(read_image_names("train", ".") | read_image_names("val", ".")) == 2
    assert not list(Path().glob(".*")) and not list(Path("..").glob(".*"))


@pytest.mark.parametrize("output_exists", [False, True])
def test_convert_removes_temporary_directory_of_killed_process(output_exists, request):
    write_icdar_dataset(2)
    if output_exists:
        Path("out").mkdir()
    script = (
        "import os, pathlib, sys; sys.path.insert(0, sys.argv[1])\n"
        "from holotext_mm.data.dataset_writer import create_directory_atomically\n"
        "with create_directory_atomically(pathlib.Path('out')) as root:\n"
        "    (root / 'a').touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, request.config.rootpath]).returncode == 9
    assert list(Path().rglob(".*"))
    assert main(["convert", "in", "out"]) == 0
    assert not list(Path().rglob(".*"))


def test_convert_keeps_temporary_directory_of_running_process():
    write_icdar_dataset(2)
    with create_directory_atomically(Path("other")) as root:
        (root / "a").touch()
        assert main(["convert", "in", "out"]) == 0
    assert Path("other/a").exists()
