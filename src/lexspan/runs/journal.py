"""One run's kept work: its results end to end, and a journal of what each was made from."""

import json
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lexspan.runs.jobs import Result


class Entry(NamedTuple):
    """A line of the journal."""

    key: str
    """The hash of the run's settings and of the part's input."""
    size: int
    checksum: int
    documents: int
    problems: list[str]
    remarks: list[str]


class Kept:
    """A result counts only if its entry fits it. So nothing needs to reach the disk in any order: whatever
    a kill, a full disk or a power cut tore is simply done again.
    """

    def __init__(self, journal: Path) -> None:
        self.paths = (journal, journal.with_stem("results"))
        self.journal, self.results = (
            os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666), "r+b")
            for path in self.paths
        )
        self._sound = (0, 0)
        """The lengths of the two files, up to the last result that has been recalled."""

    def recall(self) -> tuple[str, Result] | None:
        """The next result and its key, or None where the sound ones end."""
        entry = _parsed(self.journal.readline())
        if entry is None or entry.size > os.fstat(self.results.fileno()).st_size:
            return None
        data = self.results.read(entry.size)
        if len(data) != entry.size or zlib.crc32(data) != entry.checksum:
            return None
        self._sound = (self.journal.tell(), self.results.tell())
        return entry.key, Result(data, entry.checksum, entry.documents, entry.problems, entry.remarks)

    def drop_the_rest(self) -> None:
        for file, length in zip((self.journal, self.results), self._sound, strict=True):
            file.seek(length)
            file.truncate()

    def add(self, key: str, result: Result) -> None:
        start = self.results.tell()
        if isinstance(result.data, Path):
            self._take_in(result.data)
        else:
            self.results.write(result.data)
        self.results.flush()
        size = self.results.tell() - start
        entry = Entry(key, size, result.checksum, result.documents, result.problems, result.remarks)
        self.journal.write(json.dumps(entry).encode() + b"\n")
        self.journal.flush()

    def _take_in(self, path: Path) -> None:
        """Append a worker's file. On Linux the kernel, or the file server itself, does the copying."""
        start, copied = self.results.tell(), 0
        with path.open("rb") as piece:
            size = os.fstat(piece.fileno()).st_size
            if hasattr(os, "copy_file_range"):
                with suppress(OSError):  # not every file system can
                    copied = os.copy_file_range(piece.fileno(), self.results.fileno(), size, 0, start)
            piece.seek(copied)
            self.results.seek(start + copied)
            shutil.copyfileobj(piece, self.results)
        path.unlink()

    def keys(self) -> list[str]:
        """Those of the parts that held any document."""
        with self.paths[0].open("rb") as journal:
            return [entry.key for entry in map(_parsed, journal) if entry and entry.documents]

    def close(self) -> None:
        for file in (self.journal, self.results):
            with suppress(OSError):  # a write that failed has been reported already
                file.close()

    def remove(self) -> None:
        self.close()
        for path in self.paths:
            path.unlink(missing_ok=True)


def _parsed(line: bytes) -> Entry | None:
    with suppress(ValueError, TypeError):
        if line.endswith(b"\n"):
            return Entry(*json.loads(line))
    return None
