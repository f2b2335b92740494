# Sourced by the other scripts: creates .venv if needed, activates it, and installs the extra $1.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
if ! cmp -s setup.py ".venv/setup.$1"; then
  python -m pip install --editable ".[$1]"
  cp setup.py ".venv/setup.$1"
fi
# MMOCR depends on opencv-python, which needs libGL and overwrites the headless build's directory.
python -c "import cv2" 2>/dev/null ||
  python -m pip install --quiet --force-reinstall --no-deps opencv-python-headless
