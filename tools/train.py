"""Equivalent to `holotext train`."""

import sys

from holotext_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
