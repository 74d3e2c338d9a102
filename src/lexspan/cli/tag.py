"""`lexspan tag`: tag documents with a trained model."""

import argparse
import hashlib
from pathlib import Path

import lexspan
from lexspan import formats
from lexspan.cli import runs, term_options
from lexspan.errors import Report


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the folder that `lexspan train` wrote")
    term_options.add_terms(parser, "a list to use in place of the model's own")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="FILE", help="names never to tag (repeatable)"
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
        help="give an unlisted name the listed concept that it likeliest means, marked as a guess",
    )
    runs.add_language(parser, default="the model's own")
    runs.arguments(parser)


def run(args: argparse.Namespace) -> int:
    return runs.run(args, _load, "lexspan.tagging.tagger")


def _load(args: argparse.Namespace, problems: Report) -> runs.Loaded:
    from lexspan.model import folder  # once the workers are on their way

    if args.terms and not args.language:  # it chooses among a vocabulary's languages
        args.language = folder.read(args.model).manifest["language"]
    terms, excluded = term_options.lists(args, problems)
    tagger = lexspan.load(
        args.model,
        terms or None,
        args.threshold,
        args.guess_ids,
        excluded or None,
        context=args.context,
        language=args.language,
    )
    formats.protect([Path(args.model, name) for name in (folder.MANIFEST, *tagger.model.files)], args.out)

    def made_from() -> object:  # the manifest has the threshold in force, and the files have the terms
        hashes = [hashlib.sha256(data).hexdigest() for data in tagger.model.files.values()]
        return [tagger.model.manifest, hashes, args.guess_ids]

    return runs.Loaded(tagger, made_from)
