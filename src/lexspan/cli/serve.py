"""`lexspan serve`: a model over HTTP."""

import argparse
import os
import sys

import lexspan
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


def run(args: argparse.Namespace) -> int:
    create_app = require("lexspan.server.app", "serve").create_app
    serve = require("lexspan.server.listen", "serve").serve
    app = create_app(lexspan.load(args.model), host=args.host, token=os.environ.get("LEXSPAN_TOKEN"))
    serve(app, args.host, args.port, lambda url: print(f"Serving. Try it at {url}/docs", file=sys.stderr))
    return 0
