"""`lexspan match`: tag documents with a term list alone."""

import argparse
from itertools import islice

from lexspan.cli import runs, term_options
from lexspan.errors import Report, remark

SHOWN = 3


def arguments(parser: argparse.ArgumentParser) -> None:
    term_options.add_terms(parser, "the names to find", required=True)
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="FILE", help="names never to tag (repeatable)"
    )
    runs.add_language(parser, default="en")
    runs.arguments(parser)


def run(args: argparse.Namespace) -> int:
    return runs.run(args, _load, "lexspan.tagging.matcher")


def _load(args: argparse.Namespace, problems: Report) -> runs.Loaded:
    from lexspan.tagging.matcher import Matcher  # once the workers are on their way

    terms, excluded = term_options.lists(args, problems)
    matcher = Matcher.of(terms, excluded, args.language or "en", args.context)
    if ambiguous := matcher.ambiguous:
        examples = [f"{term!r} ({', '.join(labels)})" for term, labels in islice(ambiguous.items(), SHOWN)]
        more = f" and {len(ambiguous) - SHOWN:,} more" if len(ambiguous) > SHOWN else ""
        remark(
            f"Listed under several labels, and given the first: {', '.join(examples)}{more}. "
            "A trained model chooses by context."
        )

    def made_from() -> object:
        return [list(map(tuple, terms)), list(map(tuple, excluded))]

    return runs.Loaded(matcher, made_from)
