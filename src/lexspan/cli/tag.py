"""`lexspan tag`: tag documents with a trained model."""

import argparse
import hashlib
from pathlib import Path

import lexspan
from lexspan import formats
from lexspan.cli import options, runs, term_options
from lexspan.model.folder import MANIFEST


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the folder that `lexspan train` wrote")
    term_options.add_terms(parser, "a list to use in place of the model's own")
    parser.add_argument(
        "--exclude", action="append", type=Path, metavar="FILE", help="names never to tag (repeatable)"
    )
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
    terms = term_options.terms(args, problems)
    tagger = lexspan.load(args.model, terms or None, args.threshold, args.guess_ids, args.exclude)
    formats.protect(args.exclude or [], args.out)
    formats.protect([Path(args.model, name) for name in (MANIFEST, *tagger.model.files)], args.out)

    def settings() -> object:  # the manifest has the threshold in force, and the files have the terms
        hashes = [hashlib.sha256(data).hexdigest() for data in tagger.model.files.values()]
        return [tagger.model.manifest, hashes, args.guess_ids]

    return runs.run(args, tagger, settings, problems)
