"""A large run: documents in, tagged documents out, in order and in flat memory."""

import hashlib
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from lexspan import __version__, formats
from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, require
from lexspan.formats import registry
from lexspan.runs.chunks import EntityJob, Pipe, RecordJob, attach, split
from lexspan.runs.workers import cores, run_locally


def run(
    tagger: Pipe,
    documents: Iterable[Document],
    out: Path | None,
    *,
    format: str | None,
    workers: int | None,
    cluster: str | None,
    resume: bool,
    settings: Callable[[], bytes],
    report: Report,
    say: Report,
    progress: Callable[[int], object],
) -> None:
    """Tag documents and write them to `out`, whole or not at all, or to standard output.

    `settings` gives bytes that change whenever the tagger's results may. `report` takes what the format
    cannot hold, `say` takes remarks, and `progress` the number of documents in each finished chunk.
    """
    if resume and _is_stream(out):
        raise LexspanError("Only a run that writes a file can be resumed. Name the file with --out.")
    name = format or (out and registry.by_suffix(out)) or "jsonl"
    native = name == "jsonl" and (out is None or out.is_file() or not out.exists())
    job = RecordJob(tagger, bool(out and out.suffix.lower() == ".gz")) if native else EntityJob(tagger)
    under_way: deque[list[Document]] = deque()
    stack = ExitStack()

    def chunks() -> Iterator[bytes]:
        for group in split(documents):
            under_way.append(group)
            yield job.pack(group)

    def tag(chunks: Iterator[bytes]) -> Iterator[bytes]:
        if cluster:
            results = require("lexspan.runs.cluster", "cluster").run_on_cluster(job, chunks, cluster, say)
        else:
            results = run_locally(job, chunks, workers or cores())
        return stack.enter_context(closing(results))

    def finished(results: Iterator[bytes]) -> Iterator[tuple[list[Document], bytes]]:
        for result in results:
            progress(len(under_way[0]))
            yield under_way.popleft(), result

    try:
        with stack:
            if out is None or _is_stream(out):
                spool, done = None, finished(tag(chunks()))
            else:
                from lexspan.runs.resume import spool_for  # its lock is slow to import

                key = hashlib.sha256(f"{__version__} {name}".encode() + settings()).digest()
                spool = stack.enter_context(spool_for(out.resolve(), key, resume, say))
                done = finished(spool.through(chunks(), tag))
            if not native:
                tagged = (document for group, result in done for document in attach(group, result))
                formats.write(tagged, out, format=name, report=report)
            elif out and spool:
                deque(done, maxlen=0)
                spool.move_to(out.resolve())
            else:
                for _, lines in done:
                    sys.stdout.buffer.write(lines)
                    sys.stdout.flush()
    except OSError as error:
        if out is None or error.filename:  # then the error speaks for itself
            raise
        raise LexspanError(
            f"{out}: cannot be written ({error.strerror or error}). Check the path and the free space."
        ) from error


def _is_stream(out: Path | None) -> bool:
    """Whether it is standard output, a pipe or a device, which cannot be put in place at the end."""
    return out is None or (out.exists() and not out.is_file() and not out.is_dir())
