#!/usr/bin/env bash
# Creates .venv if needed, trains Yao et al.'s method on rendered images, and runs the bundled
# model on a sample image.
source "$(dirname "$0")/setup.sh" train
python tools/train.py configs/holotext_toy.py
holotext detect docs/images/sample.jpg --draw work_dirs/sample
echo "The visualization is in work_dirs/sample. To continue: source .venv/bin/activate" >&2
