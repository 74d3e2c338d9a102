"""`lexspan count`: tagged documents to a table or a chart of what they mention."""

import argparse
import sys
from pathlib import Path

from lexspan import formats
from lexspan.cli import options
from lexspan.counting import views
from lexspan.counting.tally import DOUBTS, Tally
from lexspan.errors import LexspanError, remark
from lexspan.formats import output, registry
from lexspan.formats.tables.writer import write_rows
from lexspan.text.lexicon import ENGLISH

BY_SUFFIX = {".html": "html", ".htm": "html", ".txt": "table"} | {
    f".{name}": name for name in registry.TABLES
}


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="TAGGED", help="files, folders, or - for standard input")
    parser.add_argument(
        "--group",
        action="append",
        default=[],
        metavar="FIELD",
        help="count apart for each value of this column or key (repeatable)",
    )
    parser.add_argument(
        "--sum",
        action="append",
        default=[],
        metavar="FIELD",
        help="add up this column or key over each row's documents (repeatable)",
    )
    parser.add_argument(
        "--leave-out",
        action="append",
        default=[],
        choices=DOUBTS,
        help="do not count mentions with this flag; negated ones are always counted apart (repeatable)",
    )
    parser.add_argument(
        "--decimal-mark", choices=".,", metavar="MARK", help='"." or ",", for numbers such as 1,234 in a sum'
    )
    parser.add_argument(
        "--out", metavar="FILE", help="a .csv, .tsv, .xlsx or .parquet table, or an .html chart"
    )
    parser.add_argument(
        "--format",
        choices=sorted(set(BY_SUFFIX.values())),
        help="default: by the extension of --out, or else an aligned table in a terminal and CSV in a pipe",
    )
    options.add_language(parser, default=ENGLISH)
    options.add_reading(parser, annotations=True)


def run(args: argparse.Namespace) -> int:
    format = args.format or _format_of(args.out)
    output.choose(args.out, format if format in registry.TABLES else "csv", registry.TABLES)  # refuses early
    formats.protect(args.paths, args.out)
    problems = options.Problems()
    language = args.language or ENGLISH
    tally = Tally(
        args.group, args.sum, args.leave_out, language, args.decimal_mark, problems, format == "html"
    )
    tally.add_all(options.documents(args, problems))
    notes = tally.notes()
    if format == "html":
        unread = (
            [f"Problems in the input, which were left out: {problems.count:,}."] if problems.count else []
        )
        title = "Counts in " + ", ".join(Path(path).name.strip("-") or "the input" for path in args.paths)
        output.put([views.page(tally, title, unread + notes).encode()], args.out)
    elif format == "table":
        output.put([views.table(tally).encode()], args.out)
    else:
        write_rows(args.out, tally.header(), map(tally.cells, tally.rows()), format)
    for note in notes:
        remark(note)
    return 1 if problems.count else 0


def _format_of(out: str | None) -> str:
    if not output.is_file(out):
        return "table" if out is None and sys.stdout.isatty() else "csv"
    if (format := BY_SUFFIX.get(registry.suffix(Path(str(out))))) is None:
        raise LexspanError(f"{out}: end the name with one of {', '.join(BY_SUFFIX)}, or pass --format.")
    return format
