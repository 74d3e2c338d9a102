"""The options that name term lists."""

import argparse

from lexspan.cli.options import Problems
from lexspan.errors import Report
from lexspan.terms.term import Term


def add_terms(parser: argparse.ArgumentParser, purpose: str, required: bool = False) -> None:
    parser.add_argument(
        "--terms",
        action="append",
        default=[],
        required=required,
        metavar="[LABEL=]FILE",
        help=f"{purpose}; LABEL= labels a list that has no labels (repeatable)",
    )
    parser.add_argument(
        "--term-column",
        action="append",
        default=[],
        metavar="[ROLE=]COLUMN",
        help="a list's column, by header or number; ROLE is term, label, id, name or synonyms (repeatable)",
    )
    parser.add_argument("--synonym-separator", metavar="TEXT", help="what stands between synonyms in a cell")


def terms(args: argparse.Namespace, report: Report | None = None) -> list[Term]:
    """The terms that the options of `add_terms` name, if any."""
    from lexspan.terms.lists import read_terms

    if not args.terms:
        return []
    columns = dict(item.split("=", 1) if "=" in item else ("term", item) for item in args.term_column)
    return read_terms(
        args.terms, columns=columns, separator=args.synonym_separator, report=report or Problems()
    )
