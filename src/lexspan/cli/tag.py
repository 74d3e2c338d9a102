"""`lexspan tag`: tag documents with a trained model."""

import argparse
import hashlib
from pathlib import Path

import lexspan
from lexspan import formats
from lexspan.cli import options, runs


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the folder that `lexspan train` wrote")
    options.add_terms(parser, "a list to use in place of the model's own")
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="P",
        help="the lowest score to keep, from 0 to 1: higher is more precise, lower finds more "
        "(default: the model's own)",
    )
    parser.add_argument(
        "--guess-ids",
        action="store_true",
        help="give an unlisted name the id of the nearest term, marked as a guess",
    )
    runs.arguments(parser)


def run(args: argparse.Namespace) -> int:
    problems = options.Problems()
    terms = options.terms(args, problems)
    tagger = lexspan.load(args.model, terms=terms or None, threshold=args.threshold, guess=args.guess_ids)
    files = sorted(path for path in Path(args.model).glob("[!.]*") if path.is_file())
    formats.protect(files, args.out)

    def settings() -> object:
        return [[*map(_hash, files)], [*map(tuple, terms)], args.threshold, args.guess_ids]

    return runs.run(args, tagger, settings, problems)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
