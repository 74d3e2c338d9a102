"""What `tag` and `match` share: the options of a run, and the run itself."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lexspan import formats
from lexspan.cli import options
from lexspan.errors import Report, remark
from lexspan.formats import jsonl, reading, writing
from lexspan.runs import sinks
from lexspan.runs.batch import Run, pool_for
from lexspan.runs.workers import Pool

if TYPE_CHECKING:
    from lexspan.tagging.matcher import Matcher
    from lexspan.tagging.tagger import Tagger


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, folders, or - for standard input")
    options.add_writing(parser)
    parser.add_argument(
        "--rows",
        choices=writing.ROWS,
        default="mentions",
        help="what a table has a row for; documents gives your own table back, with a column for each label "
        "(default: %(default)s)",
    )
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


def add_language(parser: argparse.ArgumentParser, default: str) -> None:
    """Add --language and --context."""
    options.add_language(parser, default)
    parser.add_argument(
        "--context",
        metavar="FILE",
        help="the cues that flag negated and uncertain mentions: a file, en, es or none "
        "(default: the language's own)",
    )


def say_if_no_cues(args: argparse.Namespace, tagger: "Tagger | Matcher") -> None:
    if args.context is None and tagger.context is None:
        remark(
            f'There are no cues for the language "{tagger.language}", so no mention is flagged as negated. '
            "Pass --context FILE to add them, or --context none."
        )


def _check(args: argparse.Namespace) -> None:
    """Refuse an output that cannot be written or would replace an input, before anything slow is loaded."""
    writing.choose(args.out, args.format, args.rows)
    lists = [item if Path(item).exists() else item.partition("=")[2] for item in args.terms]
    formats.protect(filter(None, [*args.paths, *lists, *args.exclude, args.context]), args.out)


class Loaded(NamedTuple):
    tagger: "Tagger | Matcher"
    made_from: Callable[[], object]
    """Gives, as JSON values, the tagger's model or terms and its own options."""


def run(
    args: argparse.Namespace, load: Callable[[argparse.Namespace, Report], Loaded], tagger_module: str
) -> int:
    """Load a tagger, whose class is in `tagger_module`, and tag the inputs."""
    _check(args)
    problems = options.Problems()
    with pool_for(args.paths, 1 if args.cluster else args.workers, tagger_module) as pool:
        _tag(args, load(args, problems), pool, problems)
    if problems.count:
        remark(f"Everything else was tagged. Problems reported above: {problems.count:,}.")
    return 1 if problems.count else 0


def _tag(args: argparse.Namespace, loaded: Loaded, pool: Pool, problems: Report) -> None:
    tagger, made_from = loaded
    say_if_no_cues(args, tagger)
    sink = sinks.choose(args.out, args.format, args.rows, tagger.labels)
    paths = [_for_other_machines(path) for path in args.paths] if args.cluster else args.paths
    sources = reading.sources(paths, annotations=False, report=problems, **options.reading(args))

    def settings() -> bytes:
        cues = tagger.context and tagger.context.source
        return jsonl.dumps([made_from(), tagger.language, cues, options.reading(args)])

    writes_to_the_terminal = sink.file is None and sys.stdout.isatty()
    with _progress(shown=sys.stderr.isatty() and not writes_to_the_terminal) as progress:
        Run(
            tagger,
            sink,
            pool=pool,
            cluster=args.cluster,
            resume=args.resume,
            settings=settings,
            report=problems,
            say=remark,
            progress=progress,
        ).tag(sources)


def _for_other_machines(path: str) -> str:
    return path if path == "-" else str(Path(path).absolute())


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
