"""Keeping a run's results as they come, so that a broken run can go on from where it was."""

import hashlib
import itertools
import os
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lexspan.errors import LexspanError, Report
from lexspan.files import is_ours, locked, put_in_place, unwritable
from lexspan.runs.jobs import Result
from lexspan.runs.journal import Kept
from lexspan.runs.parts import Part

PRIVATE = 0o700


class Spool:
    """The hidden folder beside the output. A run that starts afresh leaves earlier runs' work in it alone."""

    def __init__(self, out: Path, folder: Path, settings: bytes, resume: bool, say: Report) -> None:
        self.out, self.folder, self.settings, self.resume, self.say = out, folder, settings, resume, say
        self.runs = [Kept(journal) for journal in sorted(folder.glob("journal*"))]
        self.own: Kept | None = None

    def through(
        self, parts: Iterator[Part], tag: Callable[[Iterator[Part], int], Iterator[Result]]
    ) -> Iterator[Result]:
        """Every part's result: the kept ones first, then those that `tag` gives for the rest.

        `tag` is also told how many documents were kept.
        """
        done = 0
        if self.resume and self.runs:
            parts, done = yield from self._catch_up(parts)
        elif self.resume:
            self.say(f"{self.out} has no unfinished run, so this one starts at the beginning.")
        elif self.runs:
            self.say(f"{self.out} has an unfinished run. This one starts afresh, since it has no --resume.")
        self.own = self.own or self._begin()
        keys: deque[str] = deque()

        def noted() -> Iterator[Part]:
            for part in parts:
                keys.append(self._key(part))
                yield part

        for result in tag(noted(), done):
            self.own.add(keys.popleft(), result)
            yield result

    def _catch_up(self, parts: Iterator[Part]) -> Generator[Result, None, tuple[Iterator[Part], int]]:
        """Follow the run whose work fits this input the furthest. Returns what is left, and the count."""
        fitting, done = self.runs, 0
        while True:
            part = next(parts, None)
            key = self._key(part) if part else None
            recalled = {run: run.recall() for run in fitting}
            same = {run: kept[1] for run, kept in recalled.items() if kept and kept[0] == key}
            if not same:
                break
            fitting, result = list(same), next(iter(same.values()))
            done += result.documents
            yield result
        self.own = next((run for run, kept in recalled.items() if kept is None), None)
        if self.own is None:
            raise LexspanError(
                "The input, model, terms or options differ from those of the unfinished run. "
                "Repeat its command, or leave out --resume to start afresh."
            )
        self.own.drop_the_rest()
        if done:
            self.say("Caught up with the unfinished run, and going on from there.")
        return itertools.chain([part] if part else [], parts), done

    def _begin(self) -> Kept:
        names = itertools.chain(["journal"], (f"journal.{number}" for number in itertools.count(2)))
        self.runs.append(
            Kept(next(self.folder / name for name in names if not (self.folder / name).exists()))
        )
        return self.runs[-1]

    def _key(self, part: Part) -> str:
        return hashlib.sha256(self.settings + part.fingerprint()).hexdigest()

    def new_inbox(self) -> Path:
        """A folder for workers on other machines to leave results in. Its name is this run's alone."""
        return Path(tempfile.mkdtemp(prefix="inbox-", dir=self.folder))

    def become_the_output(self) -> None:
        assert self.own
        os.fsync(self.own.results.fileno())
        self.own.close()
        put_in_place(self.own.paths[1], self.out)

    def tidy(self, finished: bool) -> bool:
        """Remove all that is of no more use, and tell whether any work is left."""
        for inbox in self.folder.glob("inbox-*"):
            shutil.rmtree(inbox, ignore_errors=True)
        in_the_output = self.own.keys() if finished and self.own else []
        left = False
        for run in self.runs:
            run.close()
            keys = run.keys()
            if keys == in_the_output[: len(keys)]:
                run.remove()
            else:
                left = True
        return left


@contextmanager
def spool_for(out: Path, settings: bytes, resume: bool, say: Report) -> Iterator[Spool]:
    """The spool beside `out`. It is removed once all the work in it has reached an output."""
    folder = out.with_name(f".{out.name}.unfinished")
    try:
        folder.mkdir(PRIVATE, parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(out, error) from error
    if not is_ours(folder):  # its owner could read the text, and plant results
        raise LexspanError(f"{folder}: belongs to someone else. Delete it, or give --out another path.")
    with ExitStack() as lock:
        try:
            lock.enter_context(locked(folder / "lock"))
        except TimeoutError:
            raise LexspanError(
                f"{out}: another run is writing it. Wait for it, or give --out another path."
            ) from None
        spool, finished = Spool(out, folder, settings, resume, say), False
        try:
            yield spool
            finished = True
        finally:
            left = spool.tidy(finished)
            lock.close()  # Windows removes no file that is open
            if not left:
                shutil.rmtree(folder, ignore_errors=True)
            elif finished or not spool.own:
                say(f"Another run's work is kept in {folder}. Resume that run, or delete the folder.")
            else:
                say(
                    f"The work so far is kept in {folder}. The same command with --resume goes on from there."
                )
