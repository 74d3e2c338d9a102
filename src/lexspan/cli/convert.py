"""`lexspan convert`: documents from one format to another."""

import argparse

from lexspan import formats
from lexspan.cli import options
from lexspan.formats import writing


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for standard input")
    options.add_writing(parser)
    options.add_reading(parser, annotations=True)


def run(args: argparse.Namespace) -> int:
    problems = options.Problems()
    formats.protect(args.paths, args.out)
    writing.choose(args.out, args.format)  # before any input is waited for
    formats.write(options.documents(args, problems), args.out, format=args.format, report=problems)
    return 1 if problems.count else 0
