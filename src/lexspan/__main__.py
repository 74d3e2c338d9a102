"""`python -m lexspan`."""

import sys

from lexspan.cli import program

if __name__ == "__main__":
    sys.exit(program())
