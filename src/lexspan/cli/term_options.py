"""The options that name term lists."""

import argparse
from pathlib import Path
from typing import Any

from lexspan.cli.options import Problems
from lexspan.errors import Report, remark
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


def terms(
    args: argparse.Namespace, report: Report | None = None, rejected: list[Term] | None = None
) -> list[Term]:
    """The terms that the options of `add_terms` name, if any."""
    from lexspan.terms.lists import read_terms

    if not args.terms:
        return []
    columns = dict(item.split("=", 1) if "=" in item else ("term", item) for item in args.term_column)
    separator = args.synonym_separator
    return read_terms(
        args.terms, columns=columns, separator=separator, rejected=rejected, **_reading(args, report)
    )


def names(paths: list[str], args: argparse.Namespace, report: Report | None = None) -> list[Term]:
    """The terms of lists that need no labels, such as those of --exclude."""
    from lexspan.terms.lists import read_terms

    return read_terms(map(Path, paths), labelled=False, **_reading(args, report))


def lists(args: argparse.Namespace, report: Report | None = None) -> tuple[list[Term], list[Term]]:
    """The terms, and the exclusions: those of --exclude, and the suggestions that the user rejected."""
    excluded = names(args.exclude, args, report)
    return terms(args, report, excluded), excluded


def _reading(args: argparse.Namespace, report: Report | None) -> dict[str, Any]:
    language = vars(args).get("language")  # not every command has the option
    return {"language": language, "encoding": args.encoding, "report": report or Problems(), "say": remark}
