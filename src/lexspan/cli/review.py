"""`lexspan review`: questions about a model, in the browser."""

import argparse
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from lexspan import formats
from lexspan.cli import options
from lexspan.errors import LexspanError, require
from lexspan.review.retraining import Retraining, Source
from lexspan.review.session import Session


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the model folder, which retraining replaces")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="the raw text, to ask about and retrain on")
    parser.add_argument(
        "--decisions", metavar="FILE", help="where answers are kept (default: MODEL.decisions.jsonl)"
    )
    parser.add_argument("--port", type=int, default=8001, help="0 takes a free one (default: %(default)s)")
    parser.add_argument(
        "--encoder", metavar="NAME_OR_FOLDER", help="for retraining, if the model's came from a local folder"
    )
    parser.add_argument(
        "--annotations",
        action="extend",
        nargs="+",
        default=[],
        metavar="PATH",
        help="for retraining, if the model learned from annotations (repeatable)",
    )
    options.add_reading(parser, annotations=True)


def run(args: argparse.Namespace) -> int:
    create_app = require("lexspan.server.review", "serve").create_review_app
    serve = require("lexspan.server.listen", "serve").serve

    annotations = _source(args, args.annotations, annotated=True) if args.annotations else None
    folder = Path(args.model).resolve()
    decisions = Path(args.decisions or f"{folder}.decisions.jsonl").resolve()
    texts = _source(args, args.paths, annotated=False)
    session = Session(folder, decisions, Retraining(texts, annotations, args.encoder))
    if session.share < 1:
        print(f"The questions come from a random sample of {session.share:.2%} of the text.", file=sys.stderr)
    print(f"Answers are saved in {decisions}", file=sys.stderr)
    with closing(session):
        serve(create_app(session), "127.0.0.1", args.port, lambda url: print(f"Open {url}", file=sys.stderr))
    return 0


def _source(args: argparse.Namespace, paths: list[str], annotated: bool) -> Source:
    for path in paths:
        if not (Path(path).is_file() or Path(path).is_dir()):
            raise LexspanError(f"{path}: is not a file or a folder. Name one that retraining can read again.")
    read = partial(formats.read, paths, annotations=annotated, fields_are_hints=annotated)
    return Source(partial(read, report=options.Problems(), **options.reading(args)), paths)
