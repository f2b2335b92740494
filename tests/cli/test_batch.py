"""`Batch`, which the `detect`, `read` and `redact` subcommands share."""

import argparse
from pathlib import Path

from PIL import Image

from holotext_mm.cli.batch import Batch, add_batch_arguments


def test_process_files_skips_only_files_with_failed_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blank_page = Image.new("L", (8, 8))
    for stem in "abc":
        blank_page.copy().save(f"{stem}.tif", save_all=True, append_images=[blank_page] * 2)
    Path("d.tif").touch()
    add_batch_arguments(parser := argparse.ArgumentParser())
    batch = Batch("copy", parser.parse_args(["."]))
    page_numbers_by_path = {}

    def get_page_number(page):
        if (page.path, page.number) == ("b.tif", 2):
            raise MemoryError
        return page.number

    def record_page_numbers(path, pages):
        page_numbers_by_path[path] = [number for _, number in pages]

    batch.process_files(get_page_number, record_page_numbers)
    assert batch.exit_status == 1
    assert page_numbers_by_path == {"a.tif": [1, 2, 3], "c.tif": [1, 2, 3]}
    assert capsys.readouterr().err.splitlines() == [
        "holotext copy: b.tif, page 2: ran out of memory",
        "holotext copy: d.tif: the file is empty",
    ]
