"""The `lexspan` command. Each command is a module here with `arguments(parser)` and `run(args)`."""

import argparse
import gc
import glob
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lexspan import __version__
from lexspan.collector import OBJECTS_PER_COLLECTION
from lexspan.errors import LexspanError, remark

COMMANDS = {
    "train": "learn a tagger from term lists and raw text, from annotations, or from both",
    "tag": "tag documents with a trained model",
    "match": "tag documents with a term list alone",
    "explain": "say why a phrase in a text is or is not tagged",
    "count": "count the documents and mentions of each concept, as a table or a chart",
    "eval": "score predictions against gold annotations",
    "convert": "convert documents from one format to another",
    "suggest": "list the names in the text that the term list lacks",
    "review": "improve and measure a model by answering questions in the browser",
    "serve": "serve a model over HTTP",
}

FAILED = 1
# A shell's statuses for a program that a signal ended: 128 and the signal's number.
INTERRUPTED, PIPE_CLOSED, TERMINATED = 130, 141, 143


def program() -> int:
    """`main` as a whole process, of whose short life the garbage collector would take a tenth."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    status = main()
    gc.freeze()  # or Python would search everything for garbage as it ends
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if sys.platform == "win32":  # its shells leave wildcards to the program
        words = [path for word in words for path in _expanded(word)]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # offsets count CRs
    args = _parser(words[0] if words else None).parse_args(words)
    try:
        with _clearing_up_on_sigterm():
            status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (LexspanError, OSError) as error:
        remark(str(error))
        return FAILED
    except KeyboardInterrupt:
        remark("interrupted.")
        return INTERRUPTED


def _expanded(word: str) -> list[str]:
    matches = sorted(glob.glob(word)) if "*" in word else []  # noqa: PTH207
    return matches or [word]


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command is imported, which keeps the start quick."""
    parser = argparse.ArgumentParser(
        prog="lexspan", description="Learn a fast named-entity tagger from a list of names and raw text."
    )
    parser.add_argument("--version", action="version", version=f"lexspan {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = importlib.import_module(f"lexspan.cli.{name}")
            module.arguments(command)
            command.set_defaults(run=module.run)
    return parser


@contextmanager
def _clearing_up_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python at once, which would leave unfinished files with the user's text."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
