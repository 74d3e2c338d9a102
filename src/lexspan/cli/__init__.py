"""The `lexspan` command. Each command is a module here with `arguments(parser)` and `run(args)`."""

import argparse
import glob
import importlib
import io
import os
import sys
from collections.abc import Sequence

from lexspan import __version__
from lexspan.errors import LexspanError

COMMANDS = {
    "train": "learn a tagger from term lists and raw text, from annotations, or from both",
    "tag": "tag documents with a trained model",
    "match": "tag documents with a term list alone",
    "eval": "score predictions against gold annotations",
    "convert": "convert documents from one format to another",
    "suggest": "list the names in the text that the term list lacks",
    "review": "improve and measure a model by answering questions in the browser",
    "serve": "serve a model over HTTP",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if sys.platform == "win32":  # its shells leave wildcards to the program
        words = [path for word in words for path in ("*" in word and sorted(glob.glob(word))) or [word]]  # noqa: PTH207
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # offsets count CRs
    parser = argparse.ArgumentParser(
        prog="lexspan", description="Learn a fast named-entity tagger from a list of names and raw text."
    )
    parser.add_argument("--version", action="version", version=f"lexspan {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words[:1] == [name]:  # importing only this command keeps the start quick
            module = importlib.import_module(f"lexspan.cli.{name}")
            module.arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words)
    try:
        status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (LexspanError, OSError) as error:
        print(f"lexspan: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("lexspan: interrupted.", file=sys.stderr)
        return 130
