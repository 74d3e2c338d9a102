"""Options and messages that several commands share."""

import argparse
import sys
from typing import Any

from lexspan.formats.registry import READABLE, WRITABLE


def add_reading(parser: argparse.ArgumentParser, annotations: bool) -> None:
    group = parser.add_argument_group("reading documents")
    if annotations:
        group.add_argument(
            "--rename",
            action="append",
            default=[],
            type=_renaming,
            metavar="OLD=NEW",
            help="rename a label; one NEW for several OLD merges them (repeatable)",
        )
    group.add_argument("--text-field", metavar="NAME", help="the column or JSON key that holds the text")
    group.add_argument("--id-field", metavar="NAME", help="the column or JSON key that holds the id")
    group.add_argument(
        "--input-format",
        choices=READABLE,
        metavar="FORMAT",
        help=f"{', '.join(READABLE)} (default: recognised from each file)",
    )


def _renaming(value: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in value.partition("="))
    if not old or not new:
        raise argparse.ArgumentTypeError(f'"{value}" is not OLD=NEW, as in SpecificDisease=Disease')
    return old, new


def reading(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for `formats.read`, all but `annotations` and `report`."""
    return {
        "rename": dict(getattr(args, "rename", [])),
        "format": args.input_format,
        "text_field": args.text_field,
        "id_field": args.id_field,
    }


def add_writing(parser: argparse.ArgumentParser) -> None:
    """Add --out and --format. Call `formats.protect(inputs, args.out)` before the work starts."""
    parser.add_argument("--out", metavar="FILE", help="where to write (default: standard output)")
    parser.add_argument(
        "--format",
        choices=WRITABLE,
        metavar="FORMAT",
        help=f"{', '.join(WRITABLE)} (default: by the extension of --out, or else jsonl)",
    )


class Problems:
    """A `Report` that prints each problem and counts them, for the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, message: str) -> None:
        self.count += 1
        print(f"lexspan: {message}", file=sys.stderr)
