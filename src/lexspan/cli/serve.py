"""`lexspan serve`: a model over HTTP."""

import argparse
import os
import sys
from functools import partial

import lexspan
from lexspan.cli import runs
from lexspan.errors import require


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the folder that `lexspan train` wrote")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (default: %(default)s); any but loopback needs a token, "
        "set in the environment variable LEXSPAN_TOKEN",
    )
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)")
    parser.add_argument(
        "--workers",
        type=runs.positive_number,
        default=1,
        metavar="N",
        help="processes that answer, each with its own copy of the model; up to one a core (default: 1)",
    )
    runs.add_language(parser, default="the model's own")


def run(args: argparse.Namespace) -> int:
    create_app = require("lexspan.server.app", "serve").create_app
    listen = require("lexspan.server.listen", "serve")
    token = os.environ.get("LEXSPAN_TOKEN")
    tagger = lexspan.load(args.model, context=args.context, language=args.language)
    runs.say_if_no_cues(args, tagger)
    make_app = partial(create_app, tagger, host=args.host, token=token)
    app = make_app()  # with workers too, since it refuses an unsafe address before anything listens
    if args.workers == 1:
        listen.serve(app, args.host, args.port, _announce)
    else:
        listen.serve_in_workers(make_app, args.host, args.port, _announce, args.workers)
    return 0


def _announce(url: str) -> None:
    print(f"Serving. Try it at {url}/docs", file=sys.stderr)
