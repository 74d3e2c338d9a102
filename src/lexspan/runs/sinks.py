"""Where a run's results go. A sink packs documents in the workers, and writes them in the parent."""

import gzip
import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from lexspan import formats
from lexspan.documents import Document, Entity
from lexspan.errors import Report
from lexspan.formats import jsonl, output, writing
from lexspan.runs.jobs import Result
from lexspan.runs.resume import Spool

# Tuples are pickled several times as fast as the objects themselves.
_entity_values = attrgetter(*(field.name for field in fields(Entity)))
_DOCUMENT_FIELDS = [field.name for field in fields(Document)]
_document_values = attrgetter(*_DOCUMENT_FIELDS)
_ID, _ENTITIES = _DOCUMENT_FIELDS.index("id"), _DOCUMENT_FIELDS.index("entities")


@dataclass(frozen=True)
class _Output:
    out: str | None
    format: str

    @property
    def file(self) -> Path | None:
        """Where the output will lie. None for standard output, a pipe or a device."""
        return Path(str(self.out)).resolve() if output.is_file(self.out) else None


@dataclass(frozen=True)
class JsonLines(_Output):
    """The workers make finished pieces of the file, which leaves the parent only to join them."""

    compress: bool

    def pack(self, documents: list[Document]) -> bytes:
        return self._compressed(b"".join(map(jsonl.line, writing.checked(documents))))

    def renamed(self, data: bytes, ids: dict[int, str]) -> bytes:
        lines = (gzip.decompress(data) if self.compress else data).split(b"\n")
        for position, id in ids.items():
            after_the_id = lines[position].partition(b",")[2]  # a number holds no comma
            lines[position] = b'{"id":"%b",%b' % (id.encode(), after_the_id)
        return self._compressed(b"\n".join(lines))

    def _compressed(self, lines: bytes) -> bytes:
        """Gzip files that are put end to end make one."""
        return gzip.compress(lines, output.GZIP_LEVEL, mtime=0) if self.compress else lines

    def write(self, results: Iterator[Result], spool: Spool | None, report: Report) -> None:
        if spool is None:
            with output.opened(self.out) as stream:
                for result in results:
                    stream.write(result.load())
                    stream.flush()
        else:
            deque(results, maxlen=0)
            spool.become_the_output()


@dataclass(frozen=True)
class AnyFormat(_Output):
    """The workers send documents, since the other writers must see them all."""

    rows: str
    labels: Sequence[str]

    def pack(self, documents: list[Document]) -> bytes:
        rows = [list(_document_values(document)) for document in documents]
        for row in rows:
            row[_ENTITIES] = list(map(_entity_values, row[_ENTITIES]))
        return pickle.dumps(rows)

    def renamed(self, data: bytes, ids: dict[int, str]) -> bytes:
        rows = pickle.loads(data)
        for position, id in ids.items():
            rows[position][_ID] = id
        return pickle.dumps(rows)

    def write(self, results: Iterator[Result], spool: Spool | None, report: Report) -> None:
        documents = (_unpacked(row) for result in results for row in pickle.loads(result.load()))
        formats.write(
            documents, self.out, format=self.format, report=report, rows=self.rows, labels=self.labels
        )


def _unpacked(row: list[Any]) -> Document:
    row[_ENTITIES] = [Entity(*values) for values in row[_ENTITIES]]
    return Document(*row)


Sink = JsonLines | AnyFormat


def choose(out: str | None, format: str | None, rows: str, labels: Sequence[str]) -> Sink:
    """The sink for --out, --format and --rows. What the writer would refuse is refused before any work."""
    name = writing.choose(out, format, rows)
    if name != "jsonl":
        return AnyFormat(out, name, rows, labels)
    return JsonLines(out, name, compress=output.is_file(out) and str(out).lower().endswith(".gz"))
