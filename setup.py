import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "holotext_mm/__init__.py").read_text())[0]
PLUGIN = ["timm>=1.0.12", "onnx"]  # Beyond an existing MMOCR: see tools/install_plugin.py.
PAGES = ["playwright", "matplotlib"]
# We load a model from the wheel of RapidOCR.
READ = ["rapidocr>=3.10.0,<=3.10.1", "onnx", "python-bidi>=0.5", "regex", "python-stdnum"]
PDF = [*READ, "ocrmypdf>=17.17,<18; python_version >= '3.11'"]
HEIC = ["pillow-heif>=1.8"]  # Not a requirement, as its wheels are under the GPL.
# MMOCR's last release pins mmdet, which pins mmcv. mmengine imports pkg_resources.
TRAIN = [
    "torch>=2.6",
    "torchvision",
    "mmocr==1.0.1",
    "mmdet==3.1.0",
    "mmcv-lite==2.0.1",
    "mmengine==0.10.7",
    "setuptools<81",
    *PLUGIN,
]

setup(
    name="holotext-mm",
    version=VERSION,
    description="Fast text detection with words, lines, characters and angles; an MMOCR plugin",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["holotext_mm*"]), "holotext_mm.configs"],
    package_dir={"holotext_mm.configs": "configs"},
    package_data={"holotext_mm": ["py.typed", "weights/*"], "holotext_mm.configs": ["**/*.py"]},
    install_requires=[
        "fonttools",
        "numpy",
        "onnxruntime>=1.21",  # For preload_dlls.
        "opencv-python-headless",
        "pillow>=11.3",
        "pypdfium2>=5.10.1",
        "scikit-image",
        "scipy",
        "shapely>=2",
        "tifffile",
        "tqdm",
    ],
    extras_require={
        "plugin": PLUGIN,
        "train": TRAIN,
        "pages": PAGES,
        "read": READ,
        "pdf": PDF,
        "heic": HEIC,
        "test": [
            *TRAIN,
            *PAGES,
            *PDF,
            *HEIC,
            "dask[distributed]",
            "hypothesis",
            "markdown-it-py",
            "mkdocs>=1.6,<2",
            "mypy",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": ["holotext = holotext_mm.cli:main"]},
)
