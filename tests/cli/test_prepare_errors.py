"""Errors of `holotext prepare`: invalid archives and failed downloads."""

from pathlib import Path

import pytest

from holotext_mm.cli import main
from tests.support.archives import (
    ICDAR2015_LABEL_LINE,
    JPEG_BYTES,
    build_zip_bytes,
    mock_download_server,  # noqa: F401
    write_zip,
)

pytestmark = pytest.mark.slow  # `holotext prepare` imports MMOCR and torch.


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"train/1.jpg": JPEG_BYTES, "train/gt_1.txt": "\n1,2,x"},
            f": {Path('a.zip/train/gt_1.txt')}:2:",
        ),
        ({"train/gt_1.txt": ICDAR2015_LABEL_LINE}, "found no image '1'"),
        (
            {"train/1.jpg": JPEG_BYTES[:-20], "train/gt_1.txt": ICDAR2015_LABEL_LINE},
            "1.jpg: image file is trunc",
        ),
        ({"train/1.jpg": JPEG_BYTES}, "found no train labels"),
        ({"1.jpg": JPEG_BYTES, "gt_1.txt": ICDAR2015_LABEL_LINE}, "determines the split"),
        ({"train/../../../../../../1.jpg": JPEG_BYTES}, "points outside the archive"),
    ],
)
def test_invalid_archive_is_reported_and_leaves_no_output(files, message, capsys):
    assert main(["prepare", "icdar2015", write_zip("a.zip", files)]) == 1
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in Path().rglob("*")) == ["a.zip", "data"]


@pytest.mark.parametrize("responses", [{}, {".zip": b"<html>Please log in</html>"}])
def test_failed_download_lists_urls(responses, mock_responses, capsys):
    mock_responses.update(responses)
    assert main(["prepare", "icdar2015"]) == 1
    error = capsys.readouterr().err
    assert "manually" in error and "https://rrc.cvc.uab.es/downloads/ch4_test_images.zip" in error
    assert not [path for path in Path("data").rglob("*") if path.is_file()]


def test_prepare_rejects_cached_and_downloaded_file_with_wrong_md5(mock_responses, capsys):
    mock_responses[".zip"] = build_zip_bytes({"1.jpg": JPEG_BYTES})
    cached_path = Path("data/cache/icdar2015/downloads/ch4_training_images.zip")
    cached_path.parent.mkdir(parents=True)
    cached_path.write_bytes(mock_responses[".zip"])
    assert main(["prepare", "icdar2015"]) == 1
    assert "ch4_training_images.zip: its MD5 is not" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "host"),
    [("synthtext", "academictorrents"), ("mtwi", "tianchi"), ("hindi_signs", "github")],
)
def test_dataset_without_download_url_reports_homepage(name, host, capsys):
    assert main(["prepare", name]) == 1
    output = capsys.readouterr()
    assert "manually" in output.err and host in output.err and "Downloading" not in output.out
