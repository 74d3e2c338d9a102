"""Options and messages that several commands share."""

import argparse
import sys


def add_terms(parser: argparse.ArgumentParser, purpose: str, required: bool = False) -> None:
    parser.add_argument(
        "--terms",
        action="append",
        default=[],
        required=required,
        metavar="[LABEL=]FILE",
        help=f"{purpose}; LABEL= labels a list that has no labels (repeatable)",
    )


class Problems:
    """A `Report` that prints each problem and counts them, for the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, message: str) -> None:
        self.count += 1
        print(f"lexspan: {message}", file=sys.stderr)
