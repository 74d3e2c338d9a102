"""`python -m lexspan`."""

import sys

from lexspan.cli import main

if __name__ == "__main__":
    sys.exit(main())
