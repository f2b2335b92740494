"""Equivalent to `holotext compare`."""

import sys

from holotext_mm.cli import main

if __name__ == "__main__":
    sys.exit(main(["compare", *sys.argv[1:]]))
