"""Runs `holotext detect` in the test process."""

import json
from typing import NamedTuple

from holotext_mm.cli import main


class DetectOutput(NamedTuple):
    exit_status: int
    records: list  # The parsed JSON lines.
    stderr: str

    @property
    def image_paths(self):
        return [record["image"] for record in self.records]


def run_detect(capsys, *arguments):
    exit_status = main(["detect", *arguments])
    stdout, stderr = capsys.readouterr()
    return DetectOutput(exit_status, [json.loads(line) for line in stdout.splitlines()], stderr)
