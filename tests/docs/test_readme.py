"""Runs the README examples that need no training verbatim."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from holotext_mm.cli import main

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def sample_images(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/images", tmp_path / "docs/images")
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_readme_commands_succeed_and_write_outputs(capsys):
    for command in re.findall(r"^holotext ((?:detect|read|redact) [^#\n]*)", README, re.MULTILINE):
        if "--checkpoint" not in command:  # test_shell_examples.py runs those.
            assert main(shlex.split(command)) == 0
    assert "North Station" in capsys.readouterr().out
    output_directories = {path.parent.name for path in Path().glob("*/sample.*")}
    assert output_directories == {"out", "text", "covered"}


def test_readme_python_example_gives_one_crop_per_line():
    namespace = {}
    exec(re.search(r"```python\n(from holotext_mm .*?)```", README, re.DOTALL)[1], namespace)
    assert len(namespace["crops"]) == len(namespace["result"].lines) == 8
