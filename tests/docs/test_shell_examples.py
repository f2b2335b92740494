"""The shell examples of every page, run on tiny datasets and for one training iteration."""

import io
import logging
import os
import re
import shutil
import urllib.request
from pathlib import Path

import pytest
import torch
from mmengine.config import Config
from mmengine.registry import init_default_scope
from mmengine.runner import Runner
from mmocr.registry import MODELS
from PIL import Image

from holotext_mm import paths
from holotext_mm.cli.experiment import read_config
from holotext_mm.data.pages import build
from holotext_mm.data.pages.browser import find_chromium
from tests.support.archives import ICDAR2015_LABEL_LINE, JPEG_BYTES, write_zip
from tests.support.doc_shell import ROOT, extract_code_blocks, extract_shell_script, run_script
from tests.support.page_sources import page_source_root  # noqa: F401
from tests.support.pdfs import write_pdf
from tests.support.shrinking import shrink_config

pytestmark = pytest.mark.slow

# Their examples run in the test_*_guide(s).py files of this directory.
SEPARATELY_TESTED_PAGES = {"detect", "formats", "read", "redact", "extending"}
ORIGINAL_FROMFILE, ORIGINAL_FROM_CFG = Config.fromfile, Runner.from_cfg


def read_tiny_config(*args, **kwargs):
    cfg = ORIGINAL_FROMFILE(*args, **kwargs)
    shrink_config(cfg._cfg_dict)
    cfg.get("model", {}).get("backbone", {}).pop("init_cfg", None)
    return cfg


def build_single_iteration_runner(cfg):
    """Return a runner of one iteration, whose checkpoint is named like the full run's last."""
    cfg.default_hooks.checkpoint.filename_tmpl = f"iter_{cfg.train_cfg.max_iters}.pth"
    cfg.train_cfg.max_iters = 1
    cfg.train_dataloader.update(batch_size=2, num_workers=0)
    return ORIGINAL_FROM_CFG(cfg)


@pytest.fixture(autouse=True)
def temporary_checkout(tmp_path, monkeypatch, data_root):
    """A working directory with prepared datasets, and copies of whatever an example may modify."""
    for name in "tools", "checkpoints", "holotext_mm/weights", "docs":
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in "configs", "benchmarks":
        (tmp_path / name).symlink_to(ROOT / name)
    shutil.copytree(data_root, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HOLOTEXT_DATA", raising=False)
    monkeypatch.setattr(paths, "PACKAGE_DIR", tmp_path / "holotext_mm")
    monkeypatch.setattr(Config, "fromfile", read_tiny_config)
    monkeypatch.setattr(Runner, "from_cfg", build_single_iteration_runner)
    # A command's log handler outlives its redirected stdout.
    monkeypatch.setattr(logging, "raiseExceptions", False)
    yield
    for path in tmp_path.rglob("*.pth"):  # Retained checkpoints would fill the disk.
        path.unlink()


def remove_datasets(*patterns):
    for pattern in patterns:
        for directory in Path("data").glob(pattern):
            shutil.rmtree(directory)


def assert_files_exist(*patterns):
    assert [pattern for pattern in patterns if not any(Path().glob(pattern))] == []


def assert_files_replaced(*names):
    for name in names:
        assert Path(name).read_bytes() != (ROOT / name).read_bytes()


def test_every_page_with_shell_examples_has_a_test():
    pages = [path for path in ROOT.glob("docs/*.md") if extract_shell_script(path)]
    tested_pages = set(re.findall(r"\btest_(\w+?)_examples_", " ".join(globals())))
    page_names = {path.stem.replace("-", "_") for path in pages}
    assert page_names and page_names <= tested_pages | SEPARATELY_TESTED_PAGES


def test_readme_examples_train_and_compare():
    Path("swap.py").write_text(extract_code_blocks("README.md", "python")[1])
    # docs/datasets.md covers `prepare`, and test_readme.py covers `read` and `redact`.
    script = re.sub(r"holotext (prepare|read|redact) .*", "", extract_shell_script("README.md"))
    assert run_script(script).count('"instances"') == 3
    assert_files_exist("work_dirs/holotext_icdar15/iter_40000.pth")
    latex_table = Path("work_dirs/compare/comparison.tex").read_text()
    assert "swap" in latex_table and r"dbnet\_r18" in latex_table


def test_training_examples_train_test_and_label():
    remove_datasets("*_chars")
    assert "icdar/hmean" in run_script(extract_shell_script("docs/training.md"))
    assert_files_exist("work_dirs/browse/*", "errors.json", "data/msra_td500_chars/*train.json")


def test_model_examples_replace_bundled_exports():
    remove_datasets("*_chars", "*_words")
    run_script(extract_shell_script("docs/model.md"))
    assert_files_replaced("holotext_mm/weights/base.onnx", "holotext_mm/weights/lite.onnx")


def test_finetune_examples_write_labels_and_export(sign):
    os.mkdir("photos")
    remove_datasets("mine")
    for index in range(10):
        Image.fromarray(sign[0][index:]).save(f"photos/{index}.png")
    assert "hmean" in run_script(extract_shell_script("docs/finetune.md")).lower()
    assert_files_exist("mine.onnx", "labels/9.json")


def test_own_labels_examples_convert_and_train():
    remove_datasets("mine")
    for directory in "my-labels", "invoices":
        os.mkdir(directory)
    for index in range(3):
        Image.new("RGB", (64, 48), (index, 0, 0)).save(f"my-labels/{index}.png")
        Path(f"my-labels/gt_{index}.txt").write_text(ICDAR2015_LABEL_LINE)
        write_pdf(Path(f"invoices/{index}.pdf"), f"Total {index}")
    run_script(extract_shell_script("docs/own-labels.md").replace("CONFIG", "finetune"))
    assert_files_exist("work_dirs/finetune/*.pth", "data/invoices/textdet_val.json")


def test_datasets_examples_prepare_label_files(monkeypatch, tmp_path):
    remove_datasets("msra_td500", "icdar2015", "pool_books")
    os.mkdir("book-photos")
    Path("book-photos/1.jpg").write_bytes(JPEG_BYTES)
    td500_files = {"train/IMG_1.JPG": JPEG_BYTES, "train/IMG_1.gt": "0 0 10 20 40 10 0"}
    archive_bytes = Path(write_zip("download.zip", td500_files)).read_bytes()
    monkeypatch.setattr(urllib.request, "urlopen", lambda *_, **__: io.BytesIO(archive_bytes))
    write_zip("ch4_test_images.zip", {"img_1.jpg": JPEG_BYTES})
    write_zip("Challenge4_Test_Task1_GT.zip", {"gt_img_1.txt": ICDAR2015_LABEL_LINE})
    monkeypatch.setenv("HOME", str(tmp_path))
    totaltext_directory = Path("Total-Text/Test")
    totaltext_directory.mkdir(parents=True)
    (totaltext_directory / "img1.jpg").write_bytes(JPEG_BYTES)
    (totaltext_directory / "poly_gt_img1.txt").write_text(
        "x: [[10 50 50 10]], y: [[20 20 30 30]], ornt: [u'h'], transcriptions: [u'Hi']"
    )
    run_script(extract_shell_script("docs/datasets.md").replace("/mnt/", "mnt/"))
    assert_files_exist(
        "data/msra_td500/*train.json", "data/icdar2015/*test.json", "mnt/*/*test.json"
    )
    assert_files_exist("data/pool_books/textdet_imgs/train/1.jpg")


def test_pages_examples_write_page_and_word_datasets(monkeypatch, page_source_root):  # noqa: F811
    remove_datasets("pages_*", "*_words")
    engine_options = "" if find_chromium() else "--engines pdf charts"
    monkeypatch.setattr(build, "HELD_OUT_PAGE_COUNT", 1)
    tiny_command = f"holotext pages --share 0.001 --sources {page_source_root} {engine_options}"
    run_script(extract_shell_script("docs/pages.md").replace("holotext pages", tiny_command))
    assert_files_exist("data/pages_charts/*train.json", "data/poilus_words/*", "data/mtwi_words/*")


def test_comparison_examples_write_table_and_train_baseline():
    init_default_scope("mmocr")
    os.symlink("data/mine", "my_dataset")
    os.makedirs("work_dirs/dbnet_r18")
    checkpoints = dict(dbnet_r18="work_dirs/dbnet_r18/iter_75000.pth", fcenet="fcenet.pth")
    for name, path in checkpoints.items():
        torch.save(MODELS.build(read_config(f"baselines/{name}").model).state_dict(), path)
    assert "fcenet" in run_script(extract_shell_script("docs/comparison.md"))
    assert_files_exist("work_dirs/compare/comparison.tex", "work_dirs/dbnet_r18/last_checkpoint")


def test_results_examples_print_ablation_rows():
    stdout = run_script(extract_shell_script("docs/results.md"))
    row_names = ("all three", "dbnet_partition", "without the coarse passes")
    assert all(row_name in stdout for row_name in row_names)


def test_scoring_examples_draw_worst_images():
    # The second image has no detections, so its labels are misses.
    Path("detections.jsonl").write_text(run_script("holotext detect data/0.png"))
    run_script(extract_shell_script("docs/scoring.md"))
    assert_files_exist("worst/001_1.jpg")


def test_method_examples_print_scores_and_draw_stages():
    assert run_script(extract_shell_script("docs/method.md")).count("hmean") == 4
    assert_files_exist("stages.png")


def test_suppression_examples_print_scores():
    assert "hmean" in run_script(extract_shell_script("docs/suppression.md"))


def test_rendering_examples_print_timing():
    script = extract_shell_script("docs/rendering.md").replace("-n 1200", "-n 2")
    assert "per loop" in run_script(script)
