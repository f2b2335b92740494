#!/usr/bin/env bash
# Installs the plugin into an environment with torch 2.0 and NumPy 1, and tests it there.
set -euo pipefail
cd "$(dirname "$0")/.."
bash tools/setup_old_stack.sh
.venv-old/bin/python tools/install_plugin.py
.venv-old/bin/pytest -o pythonpath= tests/old_stack.py "$@" # Imports the installed package.
