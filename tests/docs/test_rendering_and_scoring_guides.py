"""The Python examples of docs/rendering.md and docs/scoring.md."""

from pathlib import Path

import pytest
from PIL import Image

from holotext_mm.plugin.evaluation.metrics import ProtocolMetric
from tests.support.doc_shell import extract_code_blocks

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_rendering_example_prints_words(capsys):
    (code,) = extract_code_blocks("docs/rendering.md", "python")
    namespace = {}
    exec(code.replace("Renderer(", 'Renderer(fonts="builtin", '), namespace)
    assert capsys.readouterr().out.startswith(namespace["scene"].words[0].text)


def test_scoring_config_example_builds_metric():
    namespace = {}
    exec(extract_code_blocks("docs/scoring.md", "python")[0], namespace)
    options = namespace["test_evaluator"]
    assert options.pop("type") == ProtocolMetric.__name__
    assert ProtocolMetric(**options).prefix == "deteval"


def test_scoring_python_example_scores_and_draws():
    Image.new("RGB", (100, 100)).save("a.jpg")
    polygons = [[10, top, 90, top, 90, top + 20, 10, top + 20] for top in (10, 50)]
    namespace = dict(
        labels=[dict(polygon=polygon) for polygon in polygons],
        polygons=polygons[:1],
        other_panel=Image.new("RGB", (100, 100)),
    )
    exec(extract_code_blocks("docs/scoring.md", "python")[1], namespace)
    assert namespace["missed"].tolist() == [False, True]
    assert namespace["hmean"] == pytest.approx(2 / 3) and Path("both.jpg").is_file()
