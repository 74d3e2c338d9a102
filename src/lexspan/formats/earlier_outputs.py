"""Telling an earlier output from the documents that it was made of, where both lie in one folder.

Reading both would count every document twice. A file is passed over only if it could be an output, and
every one of its documents is also in a file that could have been its input.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from lexspan.documents import Document
from lexspan.errors import LexspanError, ignore
from lexspan.formats import folders, registry
from lexspan.formats.recognition import recognise
from lexspan.formats.source import Source

FILES_TO_COMPARE = 200
"""An output begins as its input does, so only the beginnings of a folder's first files are compared."""
WRITTEN_JSON = re.compile(
    r'"(entities|spans|label|predictions|passages)":\[|\A\[?\s*\{"id":[^,]*,"text":"[^\n]{15000}'
)
"""Mentions as lexspan writes them, with no space, or a text so long that they may come after the head."""


class _File(NamedTuple):
    """What a file's kind, age and first document say about where it may have come from."""

    annotated: bool
    """Whether its format holds mentions. If not, it is an output only as a table that has gained columns."""
    columns: frozenset[str]
    age: tuple[int, str]
    first_text: int
    first_id: str | None

    def may_come_from(self, other: "_File") -> bool:
        """No two files may come from each other, so some copy of each document is always read."""
        if self.annotated:
            return not other.annotated or other.age < self.age
        return not other.annotated and other.age < self.age and other.columns < self.columns

    def begins_like(self, other: "_File") -> bool:
        same_id = other.first_id in (None, self.first_id) or not self.annotated
        return other.first_text == self.first_text and same_id


class EarlierOutputs:
    """Finds the earlier outputs in one folder. It reads other files only once it meets a candidate."""

    def __init__(self, folder: Source) -> None:
        self.folder = replace(folder, report=ignore, say=ignore)

    def includes(self, source: Source, format: str, first: Document) -> bool:
        """Whether the file, which begins with `first`, adds nothing that is wanted to the folder's others."""
        if not _could_be_output(source, format, first):
            return False
        own = _described(source, format, first)
        if not any(own.begins_like(other) and own.may_come_from(other) for other in self._first_files):
            return False
        ids_by_text: dict[int, set[str | None]] = {}
        for document in _documents(self.folder.inside(source.path)):
            if document.entities:
                return False
            ids_by_text.setdefault(_hash(document.text), set()).add(_id(document))
        for other_source, other in self._files(folders.walk(self.folder)):
            for document in _documents(other_source) if own.may_come_from(other) else ():
                ids = ids_by_text.get(text := _hash(document.text), set())
                ids.discard(_id(document))
                if not ids or document.id is None or not own.annotated:  # then ids say nothing
                    ids_by_text.pop(text, None)
            if not ids_by_text:
                return True
        return False

    @cached_property
    def _first_files(self) -> list[_File]:
        return [file for _, file in self._files(islice(folders.walk(self.folder), FILES_TO_COMPARE))]

    def _files(self, entries: Iterator[os.DirEntry[str]]) -> Iterator[tuple[Source, _File]]:
        for entry in entries:
            source = self.folder.inside(entry)
            if entry.is_file() and (first := next(_documents(source), None)):
                yield self.folder.inside(entry), _described(source, recognise(source), first)


def _documents(source: Source) -> Iterator[Document]:
    with suppress(LexspanError):  # it is reported when the file's own turn comes
        yield from registry.FORMATS[recognise(source)].load().read(source)


def _could_be_output(source: Source, format: str, first: Document) -> bool:
    """An annotated output always has ids. One with mentions that the caller wants is never passed over."""
    if first.entities:
        return False
    return first.row is not None or (first.id is not None and _is_annotated(source, format, first))


def _is_annotated(source: Source, format: str, first: Document) -> bool:
    if format in registry.TABLES:
        return first.row is None
    if format in ("jsonl", "json"):
        return bool(WRITTEN_JSON.search(source.head))
    return registry.FORMATS[format].writes and not registry.FORMATS[format].folder


def _described(source: Source, format: str, first: Document) -> _File:
    columns = frozenset(first.row.header.names if first.row else ())
    age = (source.path.stat().st_mtime_ns, str(source.path))
    return _File(_is_annotated(source, format, first), columns, age, _hash(first.text), _id(first))


def _id(document: Document) -> str | None:
    return None if document.id is None else str(document.id)


def _hash(text: str) -> int:
    """The same in every process, unlike `hash`."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
