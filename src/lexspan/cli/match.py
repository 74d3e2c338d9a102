"""`lexspan match`: tag documents with a term list alone."""

import argparse
from itertools import islice
from pathlib import Path

from lexspan import formats
from lexspan.cli import options, runs, term_options
from lexspan.tagging.matcher import Matcher
from lexspan.terms.lists import read_terms

SHOWN = 3


def arguments(parser: argparse.ArgumentParser) -> None:
    term_options.add_terms(parser, "the names to find", required=True)
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="FILE", help="names never to tag (repeatable)"
    )
    runs.arguments(parser)


def run(args: argparse.Namespace) -> int:
    problems = options.Problems()
    formats.protect(args.exclude, args.out)
    excluded = read_terms(map(Path, args.exclude), labelled=False, report=problems)
    matcher = Matcher.of(term_options.terms(args, problems), excluded)
    if ambiguous := matcher.ambiguous:
        examples = [f"{term!r} ({', '.join(labels)})" for term, labels in islice(ambiguous.items(), SHOWN)]
        more = f" and {len(ambiguous) - SHOWN:,} more" if len(ambiguous) > SHOWN else ""
        runs.say(
            f"Listed under several labels, and given the first: {', '.join(examples)}{more}. "
            "A trained model chooses by context."
        )
    return runs.run(
        args, matcher, lambda: [[*map(tuple, each)] for each in (matcher.terms, excluded)], problems
    )
