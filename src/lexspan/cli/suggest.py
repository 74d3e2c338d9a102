"""`lexspan suggest`: the names that a model's list lacks."""

import argparse
import sys
from pathlib import Path
from typing import Any

import lexspan
from lexspan import formats
from lexspan.cli import options
from lexspan.display import printable
from lexspan.errors import LexspanError
from lexspan.formats import output, registry
from lexspan.formats.tables.writer import write_rows
from lexspan.review.phrases import Suggestion, doubtful, suggest, with_concept
from lexspan.review.untagged import untagged
from lexspan.tagging.tagger import Tagger
from lexspan.terms.lists import offers, read_terms
from lexspan.terms.lists.marks import marked
from lexspan.terms.term import Term
from lexspan.text.names import name_key

EXCLUSION_COLUMNS = Suggestion._fields[: Suggestion._fields.index("concept")]
TERM_COLUMNS = (*Suggestion._fields, "reject")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the folder that `lexspan train` wrote")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders; - is standard input")
    parser.add_argument("--top", type=int, metavar="N", help="list only the best N (default: all)")
    parser.add_argument(
        "--out", metavar="FILE", help="a .csv, .tsv, .xlsx or .parquet file (default: CSV on standard output)"
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--untagged",
        action="store_true",
        help="list instead the frequent phrases that are never tagged, and lie nearest to the list",
    )
    instead.add_argument(
        "--doubtful",
        action="store_true",
        help="list instead the listed terms that are probably wrong in this text, for --exclude",
    )
    options.add_reading(parser, annotations=False)


def run(args: argparse.Namespace) -> int:
    if args.top is not None and args.top < 1:
        raise LexspanError(f"--top is {args.top}. Give a whole number from 1 up.")
    out, problems = None if args.out == "-" else args.out, options.Problems()
    kind = output.choose(out, None, registry.TABLES)
    formats.protect(args.paths, out)
    tagger = lexspan.load(args.model)
    texts = (document.text for document in options.documents(args, problems, annotations=False))
    if args.doubtful:
        rows = doubtful(tagger, texts)
        _write(out, kind, EXCLUSION_COLUMNS, rows[: args.top])
        print(f"Listed {len(rows[: args.top]):,} of {len(rows):,} doubtful terms.", file=sys.stderr)
        return int(problems.count > 0)

    kept, rejected = _earlier_answers(Path(out), tagger) if out else ([], [])
    refused = {name_key(name, tagger.language) for name in rejected}
    found = (untagged if args.untagged else suggest)(tagger, texts)
    rows = [row for row in found if name_key(row.term, tagger.language) not in refused]
    shown = [with_concept(row, tagger) for row in rows[: args.top]]
    _write(out, kind, TERM_COLUMNS, [*map(_kept_row, kept), *shown])
    if out and Path(out).is_file():
        offers.record(
            Path(out), offers.Offer([term.text for term in kept] + [row.term for row in shown], rejected)
        )
    earlier = f" The file keeps {len(kept):,} earlier rows, which the model has learned." if kept else ""
    what = "untagged phrases" if args.untagged else "new names"
    print(f"Listed {len(shown):,} of {len(rows):,} {what}.{earlier}", file=sys.stderr)
    return int(problems.count > 0)


def _earlier_answers(path: Path, tagger: Tagger) -> tuple[list[Term], list[str]]:
    """Of a file that is about to be replaced: the rows that the model now lists, and the rejected names."""
    if not (path.is_file() and offers.record_path(path).is_file()):
        return [], []
    rejected: list[Term] = []
    terms = read_terms(path, labelled=False, rejected=rejected)
    listed = {term.text for term in tagger.terms}
    return [term for term in terms if term.text in listed], [term.text for term in rejected]


def _kept_row(term: Term) -> tuple[Any, ...]:
    return marked(term), term.label, None, None, None, term.concept, term.name


def _write(out: str | None, kind: str, columns: tuple[str, ...], rows: list[Any]) -> None:
    cells = [[*row, *[None] * len(columns)][: len(columns)] for row in rows]
    if out is None and sys.stdout.isatty():
        cells = [[cell if cell is None else printable(str(cell)) for cell in row] for row in cells]
    write_rows(out, columns, cells, kind)
