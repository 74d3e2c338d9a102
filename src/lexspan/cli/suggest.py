"""`lexspan suggest`: the names that a model's list lacks."""

import argparse
import sys
from typing import Any

import lexspan
from lexspan import formats
from lexspan.cli import options
from lexspan.display import printable
from lexspan.errors import LexspanError
from lexspan.formats.tables.rows import write_rows
from lexspan.review.phrases import Suggestion, doubtful, suggest


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the folder that `lexspan train` wrote")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders; - is standard input")
    parser.add_argument("--top", type=int, metavar="N", help="list only the best N (default: all)")
    parser.add_argument(
        "--out", metavar="FILE", help="a .csv, .tsv, .xlsx or .parquet file (default: CSV on standard output)"
    )
    parser.add_argument(
        "--doubtful",
        action="store_true",
        help="list instead the listed terms that are probably wrong in this text, for --exclude",
    )
    options.add_reading(parser, annotations=False)


def run(args: argparse.Namespace) -> int:
    if args.top is not None and args.top < 1:
        raise LexspanError(f"--top is {args.top}. Give a whole number from 1 up.")
    out, problems = None if args.out == "-" else args.out, options.Problems()
    formats.protect(args.paths, out)
    tagger = lexspan.load(args.model)
    documents = formats.read(args.paths, annotations=False, report=problems, **options.reading(args))
    rows = (doubtful if args.doubtful else suggest)(tagger, (document.text for document in documents))
    shown: list[Any] = rows[: args.top]
    if out is None and sys.stdout.isatty():
        shown = [[printable(str(cell)) for cell in row] for row in shown]
    write_rows(out, Suggestion._fields, shown)
    print(
        f"Listed {len(shown):,} of {len(rows):,} {'doubtful terms' if args.doubtful else 'new names'}.",
        file=sys.stderr,
    )
    return int(problems.count > 0)
