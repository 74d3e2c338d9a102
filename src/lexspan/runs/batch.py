"""A large run: parts of the input go to workers, and their results go to a sink, in order."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lexspan import __version__
from lexspan.collector import collecting_seldom
from lexspan.errors import LexspanError, Report, require
from lexspan.files import recover, unwritable
from lexspan.formats import output
from lexspan.formats.source import Source
from lexspan.runs.jobs import Job, Pipe, Result, Task, results_of
from lexspan.runs.parts import Part, split
from lexspan.runs.resume import Spool, spool_for
from lexspan.runs.sinks import JsonLines, Sink
from lexspan.runs.workers import Pool, cores, run_locally

LONG_INPUT = 1 << 24
"""Bytes of files from which workers pay even for a matcher, and so start at once."""


@contextmanager
def pool_for(paths: Iterable[str], workers: int | None, tagger_module: str) -> Iterator[Pool]:
    """The workers for a run. For a long input they start now, while this process loads the tagger."""
    size = sum(map(os.path.getsize, filter(os.path.isfile, paths)))
    with closing(Pool(workers or cores())) as pool:
        if pool.size > 1 and size >= LONG_INPUT:
            pool.launch([__name__, tagger_module])
        yield pool


@dataclass
class Run:
    tagger: Pipe
    sink: Sink
    pool: Pool
    cluster: str | None
    resume: bool
    settings: Callable[[], bytes]
    """Gives bytes that change whenever the results of the same input may."""
    report: Report
    """Takes bad records, and what the format cannot hold."""
    say: Report
    progress: Callable[[int], object]
    """Takes the number of documents in each finished part."""
    bad_input: bool = False
    """Whether any record or file could not be read."""

    def tag(self, sources: list[Source]) -> None:
        """Tag the inputs. A file is written whole or not at all."""
        file = self.sink.file
        if self.resume and file is None:
            raise LexspanError("Only a run that writes a file can be resumed. Name the file with --out.")
        try:
            with collecting_seldom(), ExitStack() as stack:
                spool = stack.enter_context(self._spool(file)) if file else None
                results = self._results(sources, spool, stack)
                self.sink.write(self._told(results, remark=sources[0].say), spool, self.report)
        except OSError as error:
            if file is None or error.filename:  # then the error speaks for itself
                raise
            raise unwritable(str(self.sink.out), error) from error

    def _spool(self, file: Path) -> AbstractContextManager[Spool]:
        recover(file)
        settings = f"{__version__} {self.sink.format}".encode() + self.settings()
        return spool_for(file, hashlib.sha256(settings).digest(), self.resume, self.say)

    def _results(self, sources: list[Source], spool: Spool | None, stack: ExitStack) -> Iterator[Result]:
        job = Job(self.tagger, self.sink)
        parts = split(replace(source, report=self._report_input) for source in sources)

        def tagging(tasks: Iterator[Task]) -> Iterator[Result]:
            if self.cluster:
                inbox = spool.new_inbox() if spool and isinstance(self.sink, JsonLines) else None
                run_on_cluster = require("lexspan.runs.cluster", "cluster").run_on_cluster
                results = run_on_cluster(job, tasks, self.cluster, inbox, self.say)
            else:
                results = run_locally(job, tasks, self.pool)
            return stack.enter_context(closing(results))  # the workers end before the spool is tidied

        def tag(parts: Iterator[Part], done: int) -> Iterator[Result]:
            return results_of(parts, tagging, self.sink, done)

        return spool.through(parts, tag) if spool else tag(parts, 0)

    def _told(self, results: Iterator[Result], remark: Report) -> Iterator[Result]:
        """Pass on what the workers' readers had to tell."""
        documents = 0
        for result in results:
            for message in result.remarks:
                remark(message)
            for message in result.problems:
                self._report_input(message)
            self.progress(result.documents)
            documents += result.documents
            yield result
        if not documents:
            self._check_empty_output()

    def _report_input(self, message: str) -> None:
        self.bad_input = True
        self.report(message)

    def _check_empty_output(self) -> None:
        """An input that is truly empty gives an empty output, but never in place of earlier results."""
        if self.bad_input:
            raise LexspanError("The input holds no documents that can be read, so nothing was written.")
        output.keep_earlier_results(self.sink.out)
