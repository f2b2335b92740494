#!/usr/bin/env bash
# Creates .venv-old if needed, with the versions that most MMOCR users have: torch 2.0 and NumPy 1.
# Needs micromamba: conda-forge has a CPU-only build of that torch; PyPI's adds 2 GB of CUDA.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/.venv-old
[ ! -f "$prefix/before.txt" ] || exit 0
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  python=3.10 pip "pytorch=2.0.0=cpu_generic*" "torchvision=0.15.2=cpu*" "numpy<2" "setuptools<81"
install=("$prefix/bin/python" -m pip install --quiet)
"${install[@]}" "numpy<2" opencv-python==4.8.1.78 pillow==10.1.0 protobuf==3.20.3 \
  mmocr==1.0.1 mmdet==3.1.0 mmcv-lite==2.0.1 mmengine==0.10.7 pytest
"$prefix/bin/python" -c "import cv2" 2>/dev/null || # No libGL: see setup.sh.
  "${install[@]}" --no-deps opencv-python-headless==4.8.1.78
"$prefix/bin/python" -m pip list --format=freeze >"$prefix/before.txt"
