"""What `tag` and `match` share: the options of a run, and the run itself."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from lexspan import formats
from lexspan.cli import options
from lexspan.formats import jsonl
from lexspan.runs import batch
from lexspan.runs.chunks import Pipe


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for standard input")
    options.add_writing(parser)
    options.add_reading(parser, annotations=False)
    group = parser.add_argument_group("large runs")
    where = group.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", type=positive_number, metavar="N", help="processes to tag in (default: one a core)"
    )
    where.add_argument("--cluster", metavar="ADDRESS", help="tag on the Dask cluster with this scheduler")
    group.add_argument("--resume", action="store_true", help="go on with an unfinished run to the same --out")


def positive_number(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f'"{value}" is not a whole number from 1 up')
    return int(value)


def run(
    args: argparse.Namespace, tagger: Pipe, settings: Callable[[], object], problems: options.Problems
) -> int:
    """Tag the inputs. `settings` gives, as JSON values, everything that the tagger was made from."""
    lists = [item if Path(item).exists() else item.partition("=")[2] for item in args.terms]
    formats.protect([*args.paths, *filter(None, lists)], args.out)
    out = None if args.out in (None, "-") else Path(args.out)
    documents = formats.read(args.paths, annotations=False, report=problems, **options.reading(args))
    gc.freeze()  # or every full collection walks the whole term list
    try:
        with _progress(shown=sys.stderr.isatty() and not (out is None and sys.stdout.isatty())) as progress:
            batch.run(
                tagger,
                documents,
                out,
                format=args.format,
                workers=args.workers,
                cluster=args.cluster,
                resume=args.resume,
                settings=lambda: jsonl.dumps(settings()),
                report=problems,
                say=say,
                progress=progress,
            )
    finally:
        gc.unfreeze()
    if problems.count:
        say(f"Everything else was tagged. Problems reported above: {problems.count:,}.")
    return 1 if problems.count else 0


def say(message: str) -> None:
    print(f"lexspan: {message}", file=sys.stderr)


@contextmanager
def _progress(shown: bool) -> Iterator[Callable[[int], object]]:
    if not shown:
        yield lambda count: None
        return
    from tqdm import tqdm
    from tqdm.contrib import DummyTqdmFile

    bar = tqdm(desc="Tagging", unit=" documents", unit_scale=True, leave=False)
    above_the_bar: Any = DummyTqdmFile(sys.stderr)
    with bar, redirect_stderr(above_the_bar):
        yield bar.update
