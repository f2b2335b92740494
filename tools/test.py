"""Equivalent to `holotext test`."""

import sys

from holotext_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
