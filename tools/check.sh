#!/usr/bin/env bash
# Creates .venv if needed, then runs ruff, mypy and pytest. Arguments are passed to pytest.
source "$(dirname "$0")/setup.sh" test
ruff check .
ruff format --check .
mypy
mkdocs build --strict --site-dir build/site
# mmengine imports yapf, which writes its grammar cache non-atomically on first import. Create the
# cache here, or one pytest worker may read it while the other is writing it.
python -c "import yapf"
OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist worksteal "$@"
