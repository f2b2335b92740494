"""Entry point of `python -m holotext_mm`, which is equivalent to the `holotext` command."""

import sys

from holotext_mm.cli import main

sys.exit(main())
