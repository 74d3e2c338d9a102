"""Options and messages that several commands share."""

import argparse
from collections.abc import Iterator
from itertools import chain
from typing import Any

from lexspan import formats
from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, remark
from lexspan.formats import output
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
    group.add_argument(
        "--text-field",
        action="append",
        metavar="NAME",
        help="the column or JSON key that holds the text; several are read as one text (repeatable)",
    )
    group.add_argument("--id-field", metavar="NAME", help="the column or JSON key that holds the id")
    group.add_argument(
        "--input-format",
        choices=READABLE,
        metavar="FORMAT",
        help=f"{', '.join(READABLE)} (default: recognised from each file)",
    )
    add_encoding(group)


def add_encoding(parser: argparse._ActionsContainer) -> None:
    """Add --encoding, which serves documents and term lists alike. `add_reading` includes it."""
    parser.add_argument(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="the encoding of the files that are not UTF-8, such as cp1252 (default: guessed)",
    )


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f'"{name}" is not an encoding, such as cp1252 or big5') from None
    return name


def add_language(parser: argparse.ArgumentParser, default: str) -> None:
    """Add --language, which is None unless it is given. `default` tells the user what happens then."""
    parser.add_argument(
        "--language",
        type=_language,
        metavar="CODE",
        help=f"the text's language, such as en or es, for inflection and negation (default: {default})",
    )


def _language(value: str) -> str:
    from lexspan.text.language import language_code

    try:
        return language_code(value)
    except LexspanError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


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
        "encoding": args.encoding,
    }


def documents(args: argparse.Namespace, report: Report, annotations: bool = True) -> Iterator[Document]:
    """The documents in `args.paths`. If there are none, earlier results at `args.out` are not replaced."""
    found = formats.read(args.paths, annotations=annotations, report=report, **reading(args))
    if (first := next(found, None)) is None:
        output.keep_earlier_results(args.out)
        return iter(())
    return chain([first], found)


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
        remark(message)
