"""The unit of a large run: some documents as bytes, and the job that tags them wherever it is sent."""

import gzip
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Protocol

from lexspan.documents import Document, Entity
from lexspan.formats import jsonl

FIRST, LARGEST = 1 << 14, 1 << 18
"""Characters in a chunk. The first are small, so that a slow model soon proves to need workers."""
PER_DOCUMENT = 50
"""What a document counts besides its text, so that empty ones fill a chunk too."""

_values = attrgetter(*(field.name for field in fields(Entity)))


class Pipe(Protocol):
    """A tagger or a matcher."""

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]: ...


def split(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Group documents, in the same way in every run: resuming relies on it. There is at least one group."""
    group: list[Document] = []
    size, limit = 0, FIRST
    for document in documents:
        if size >= limit:
            yield group
            group, size, limit = [], 0, min(2 * limit, LARGEST)
        group.append(document)
        size += len(document.text) + PER_DOCUMENT
    yield group


@dataclass(frozen=True)
class RecordJob:
    """Gives a finished piece of a JSON Lines file, which leaves the parent process only to append it."""

    tagger: Pipe
    compress: bool

    def pack(self, documents: list[Document]) -> bytes:
        return jsonl.dumps([(document.text, document.id, document.fields) for document in documents])

    def __call__(self, chunk: bytes) -> bytes:
        rows = json.loads(chunk)
        found = zip(rows, self.tagger.pipe([row[0] for row in rows]), strict=True)
        lines = b"".join(
            jsonl.line(Document(text, id, entities, rest)) for (text, id, rest), entities in found
        )
        return gzip.compress(lines, 6, mtime=0) if self.compress else lines  # gzip files may be joined


@dataclass(frozen=True)
class EntityJob:
    """Gives the entities alone, for the formats whose writers must see every document."""

    tagger: Pipe

    def pack(self, documents: list[Document]) -> bytes:
        return jsonl.dumps([document.text for document in documents])

    def __call__(self, chunk: bytes) -> bytes:
        return jsonl.dumps([list(map(_values, entities)) for entities in self.tagger.pipe(json.loads(chunk))])


def attach(documents: list[Document], result: bytes) -> Iterator[Document]:
    """The documents, with the entities that an `EntityJob` found in them."""
    for document, entities in zip(documents, json.loads(result), strict=True):
        document.entities = [Entity(*values) for values in entities]
        yield document
