"""Telling an earlier output from the documents that it was made of, where both lie in one folder.

Reading both would count every document twice. A document is passed over only if its file could be an output,
and a file that could have been the input holds it too.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lexspan.documents import Document
from lexspan.errors import LexspanError, ignore
from lexspan.formats import folders, registry
from lexspan.formats.recognition import recognise
from lexspan.formats.source import Source

FILES_TO_COMPARE = 200
"""Any table, and any file of a corpus, could be an output. It is compared with only so many like itself."""
FIRST_DOCUMENTS = 20
"""One of an output's first documents begins an input file, even if a few files have changed since."""
OWN_PAGE = re.compile(r"<!doctype html>\n(<.*\n){1,9}<title>.* · lexspan</title>\n")
"""The chart of `count`, or the report of `eval`. Both quote the documents."""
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


class EarlierOutputs:
    """Finds the earlier outputs in one folder. It reads other files only once it meets a candidate."""

    def __init__(self, folder: Source) -> None:
        self.folder = replace(folder, report=ignore, say=ignore)
        self._descriptions: dict[str, _File | None] = {}
        self._beginnings: dict[str | None, dict[int, list[_File]]] = {}

    def __reduce__(self) -> tuple[type, tuple[Source]]:
        """It goes to the workers with every part, so what it has found out stays behind."""
        return EarlierOutputs, (self.folder,)

    def new_texts(self, source: Source, format: str, first: Document) -> Collection[int] | None:
        """If the file, which begins with `first`, is an earlier output: the `text_key`s that only it has."""
        if format == "html":
            return () if OWN_PAGE.match(source.head) else None
        if format == "brat":
            return () if self._is_brat_copy(source, first) else None
        if not _could_be_output(source, format, first):
            return None
        own = _described(source, format, first)
        if not self._begins_like_an_input(source, own):
            return None
        ids_by_text: dict[int, set[str | None]] = {}
        for document in _documents(self.folder.inside(source.path)):
            if document.entities:
                return None
            ids_by_text.setdefault(text_key(document), set()).add(_id(document))
        texts = len(ids_by_text)
        for document in self._possible_inputs(own):
            ids = ids_by_text.get(text := text_key(document), set())
            ids.discard(_id(document))
            if not ids or document.id is None or not own.annotated:  # then ids say nothing
                ids_by_text.pop(text, None)
            if not ids_by_text:
                return ()
        # Inputs may have been edited or removed since. A user's own table is never read in part.
        return ids_by_text if own.annotated and len(ids_by_text) < texts / 2 else None

    def _begins_like_an_input(self, source: Source, own: _File) -> bool:
        """A quick test, which spares a folder of like files from being compared in full."""
        kind = registry.suffix(source.path) if own.annotated else None
        if kind not in self._beginnings:
            self._beginnings[kind] = {}
            for number, entry in enumerate(folders.walk(self.folder)):
                if number >= FILES_TO_COMPARE and kind is None:
                    break
                is_wanted = number < FILES_TO_COMPARE or registry.suffix(Path(entry)) != kind
                if is_wanted and (file := self._description(entry)):
                    self._beginnings[kind].setdefault(file.first_text, []).append(file)
        documents = islice(_documents(self.folder.inside(source.path)), FIRST_DOCUMENTS if kind else 1)
        return any(
            own.may_come_from(other) and (other.first_id in (None, _id(document)) or not own.annotated)
            for document in documents
            for other in self._beginnings[kind].get(text_key(document), ())
        )

    def _possible_inputs(self, own: _File) -> Iterator[Document]:
        for entry in folders.walk(self.folder):
            if (other := self._description(entry)) and own.may_come_from(other):
                yield from _documents(self.folder.inside(entry))

    def _description(self, entry: os.DirEntry[str]) -> _File | None:
        if entry.path not in self._descriptions:
            source = self.folder.inside(entry)
            first = next(_documents(source), None) if entry.is_file() else None
            self._descriptions[entry.path] = _described(source, recognise(source), first) if first else None
        return self._descriptions[entry.path]

    def _is_brat_copy(self, source: Source, document: Document) -> bool:
        """brat has a file for each document, in a folder of its own."""
        if source.annotations or source.path.parent == self.folder.path:
            return False
        return not self._outside_brat.isdisjoint((text_key(document), id) for id in (None, _id(document)))

    @cached_property
    def _outside_brat(self) -> set[tuple[int, str | None]]:
        """The documents that are read in any case, so not those of other outputs."""
        others = (each for each in folders.walk(self.folder) if not each.name.endswith(".ann"))
        raw = (each for each in others if (file := self._description(each)) and not file.annotated)
        return {(text_key(one), _id(one)) for each in raw for one in _documents(self.folder.inside(each))}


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
    return _File(_is_annotated(source, format, first), columns, age, text_key(first), _id(first))


def _id(document: Document) -> str | None:
    """Without its folders, since the output may have been made from a subfolder."""
    return None if document.id is None else str(document.id).rpartition("/")[2]


def text_key(document: Document) -> int:
    """A hash that is the same in every process. Some formats write spaces for line breaks."""
    words = " ".join(document.text.split())
    return int.from_bytes(blake2b(words.encode(errors="surrogatepass"), digest_size=8).digest())
