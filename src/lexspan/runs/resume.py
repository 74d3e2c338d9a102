"""Keeping a run's results as they come, so that a broken run can go on from where it was."""

import glob
import hashlib
import itertools
import os
import shutil
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from lexspan.errors import LexspanError, Report

ENTRY = struct.Struct("<32sQI")
"""A chunk in the journal: the hash of the settings and its input, and its result's size and checksum."""


class Spool:
    """The results of the chunks so far, end to end, and a journal of what each was made from.

    A result is used again only if its entry fits both it and today's input. So nothing needs to reach
    the disk in any order: whatever a kill, a full disk or a power cut tore is simply done again.
    """

    def __init__(self, results: BinaryIO, journal: BinaryIO, settings: bytes, say: Report) -> None:
        self.results, self.journal, self.settings, self.say = results, journal, settings, say

    def through(
        self, chunks: Iterator[bytes], tag: Callable[[Iterator[bytes]], Iterator[bytes]]
    ) -> Iterator[bytes]:
        """Every chunk's result: the kept ones first, then those that `tag` gives for the rest."""
        kept = size = 0
        for chunk in chunks:
            if (result := self._recall(chunk)) is None:
                chunks = itertools.chain([chunk], chunks)
                break
            kept, size = kept + 1, size + len(result)
            yield result
        for file, length in ((self.journal, kept * ENTRY.size), (self.results, size)):
            file.seek(length)
            file.truncate()
        if kept:
            self.say("Caught up with the unfinished run, and going on from there.")
        keys: deque[bytes] = deque()

        def noted() -> Iterator[bytes]:
            for chunk in chunks:
                keys.append(self._key(chunk))
                yield chunk

        for result in tag(noted()):
            entry = ENTRY.pack(keys.popleft(), len(result), zlib.crc32(result))
            for file, data in ((self.results, result), (self.journal, entry)):
                file.write(data)
                file.flush()
            yield result

    def _key(self, chunk: bytes) -> bytes:
        return hashlib.sha256(self.settings + chunk).digest()

    def _recall(self, chunk: bytes) -> bytes | None:
        entry = self.journal.read(ENTRY.size)
        if len(entry) < ENTRY.size:
            return None
        key, size, checksum = ENTRY.unpack(entry)
        if not 0 < size <= os.fstat(self.results.fileno()).st_size:
            return None
        if zlib.crc32(result := self.results.read(size)) != checksum:
            return None
        if key != self._key(chunk):
            raise LexspanError(
                "The input, model, terms or options differ from those of the unfinished run. "
                "Repeat its command, or leave out --resume to start afresh."
            )
        return result

    def move_to(self, out: Path) -> None:
        """Make the results the output file."""
        os.fsync(self.results.fileno())
        self.results.close()
        Path(self.results.name).replace(out)


@contextmanager
def spool_for(out: Path, settings: bytes, resume: bool, say: Report) -> Iterator[Spool]:
    """The spool beside `out`. It is removed when the block succeeds, or if it holds nothing."""
    folder = out.with_name(f".{out.name}.unfinished")
    journal = folder / "journal"
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise LexspanError(
            f"{out}: another run is writing it. Wait for it, or give --out another path."
        ) from None
    finished = False
    try:
        for stage in out.parent.glob(f".{glob.escape(out.name)}.????????.partial"):  # a killed writer's
            shutil.rmtree(stage, ignore_errors=True)
        if resume and not journal.exists():
            say(f"{out} has no unfinished run, so this one starts at the beginning.")
        with ExitStack() as stack:
            results, entries = (
                stack.enter_context(path.open("r+b" if resume and path.exists() else "w+b"))
                for path in (folder / "results", journal)
            )
            yield Spool(results, entries, settings, say)
        finished = True
    finally:
        resumable = not finished and journal.exists() and journal.stat().st_size > 0
        lock.release()
        if resumable:
            say(f"The work so far is kept in {folder}. The same command with --resume goes on from there.")
        else:
            shutil.rmtree(folder, ignore_errors=True)
