"""The import rules of CONTRIBUTING.md. Imports inside functions count too."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "holotext_mm"
# A module may import from its own layer and from later ones.
LAYERS = [
    *("__main__", "cli", "ocrmypdf", "plugin", "__init__", "labeling", "redaction", "recognition"),
    *("runtime", "visualization", "scoring", "data", "method", "io", "pdfs", "paths", "errors"),
]
PLUGIN_LAYERS = [
    *("__init__", "deploy", "evaluation", "engine", "data", "models", "registry", "compat"),
]
METHOD_SYSTEMS = {"holistic", "suppression", "cores"}
# The one import from a higher layer. It runs only when a torch checkpoint is loaded.
LAZY_IMPORT = "runtime.loading", "holotext_mm.plugin.deploy.torch_model.TorchModel"
TRAINING_PACKAGES = {"torch", "torchvision", "timm", "mmocr", "mmdet", "mmcv", "mmengine"}


def find_imports(module, source):
    """Yield each imported name as the list of its dotted components."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = ["holotext_mm", *module[: -node.level]] if node.level else []
            prefix += node.module.split(".") if node.module else []
            yield from ([*prefix, alias.name] for alias in node.names)


def is_import_allowed(module, name):
    """`module` is the importing file's path in the package, as components without a suffix."""
    if name[0] != "holotext_mm":
        return name[0] not in TRAINING_PACKAGES or module[0] in ("cli", "plugin")
    if name[1:] == ["__version__"] or (".".join(module), ".".join(name)) == LAZY_IMPORT:
        return True
    layer, subpackage, *_ = *name[1:], "__init__", "__init__"
    layer = layer if layer in LAYERS else "__init__"
    if module[0] == "runtime" and layer in ("data", "scoring"):
        return False
    if layer != module[0]:
        return LAYERS.index(layer) > LAYERS.index(module[0])
    if layer == "plugin":
        return PLUGIN_LAYERS.index(subpackage) >= PLUGIN_LAYERS.index(module[1])
    if layer == "method" and subpackage in (*METHOD_SYSTEMS, "registry", "strokes"):
        return module[1] in (subpackage, "registry", "strokes")
    return True


def test_every_import_is_allowed():
    imports = []
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE).with_suffix("").parts
        imports += [(module, name) for name in find_imports(module, path.read_text("utf-8"))]
    assert {module[0] for module, _ in imports} == set(LAYERS)
    assert [pair for pair in imports if not is_import_allowed(*pair)] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("method/suppression/lines", "from holotext_mm.method.holistic.decoder import Graph"),
        ("method/multiscale/scales", "from holotext_mm.method import cores"),
        ("method/cores/decoder", "from holotext_mm.method.registry import COMPONENTS"),
        ("method/cores/decoder", "from ..holistic import decoder"),
        ("data/splits", "from holotext_mm import Detector"),
        ("runtime/model", "def load(): import torch.nn"),
        ("runtime/model", "from holotext_mm.data.splits import read_split"),
        ("plugin/models/heads", "import holotext_mm.plugin.engine.loop"),
    ],
)
def test_forbidden_import_is_detected(module, source):
    module = module.split("/")
    assert [is_import_allowed(module, name) for name in find_imports(module, source)] == [False]


def test_contributing_names_every_package_and_top_level_module():
    text = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    names = [f"{path.parent.name}/`" for path in PACKAGE.glob("*/**/__init__.py")]
    names += [f"`{path.name}`" for path in PACKAGE.glob("[a-z]*.py")]
    assert [name for name in names if name not in text] == []
