"""The unit of a large run: a part of the input, which whoever tags it also reads, where that can be done."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from lexspan.documents import Document
from lexspan.errors import LexspanError, refuse, remark
from lexspan.formats import FORMATS, folders, jsonl, reading
from lexspan.formats.recognition import recognise
from lexspan.formats.source import Source
from lexspan.runs.cutting import Cut, Cutter

FIRST_PART, LARGEST_PART = 1 << 14, 1 << 18
"""Bytes in a part. The first are small, so that a slow model soon proves to need workers."""
REUSED_MEMORY = 32 * LARGEST_PART
PER_DOCUMENT, PER_FILE = 50, 500
"""What each counts besides its content, so that empty ones fill a part too."""
EXTRACTED = tuple(suffix for name in ("pdf", "docx", "html", "email") for suffix in FORMATS[name].suffixes)
"""Files that hold one document and are slow to read, so a worker reads them whatever their size."""
DECEPTIVE = (".gz", ".parquet", ".xlsx", ".xlsm", ".xlsb", ".ods", ".spacy", ".ann")
"""Files whose size says little of their text: they are packed, or it lies in another file."""


@dataclass
class Contents:
    """Documents, and what their reader had to tell."""

    documents: list[Document] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    folders: dict[Path, Source] = field(default_factory=dict)
    """The folders that this process has met, so that what it finds out about one serves every part."""

    def listening_to(self, source: Source) -> Source:
        return replace(source, report=self.problems.append, say=self.remarks.append)

    def read_into(self, contents: "Contents") -> None:
        contents.documents += self.documents
        contents.problems += self.problems
        contents.remarks += self.remarks


class Item(Protocol):
    """Something that a worker gets documents from."""

    def read_into(self, contents: Contents) -> None: ...


class Lines(NamedTuple):
    """Whole records of a JSON Lines or CSV file, still as bytes."""

    source: Source
    layout: reading.Layout
    header: bytes
    """The hash of the lines above the records, which give them their meaning."""
    cut: Cut
    seekable: bool
    """Whether the bytes lie in the file as they are, and can be read from there again."""

    def fingerprint(self) -> bytes:
        return self.header + self.cut.data

    def read_into(self, contents: Contents) -> None:
        source = contents.listening_to(self.source)
        contents.documents += self.layout.read(source, [self.cut.data], self.cut.first_line)


ListedFile = tuple[str, int, int]
"""A file's path within its source, its size, and its modification time in nanoseconds.

A folder may have millions, and a plain tuple is made and pickled several times as fast as a named one.
"""


class Files(NamedTuple):
    """Files that have not been opened."""

    source: Source
    """The folder that the user named, or else the one file, whose path within it is empty."""
    listed: list[ListedFile]

    def fingerprint(self) -> bytes:
        return jsonl.dumps(self.listed)

    def read_into(self, contents: Contents) -> None:
        source = contents.listening_to(contents.folders.setdefault(self.source.path, self.source))
        for name, _, _ in self.listed:
            contents.documents += reading.read_source(source.inside(source.path / name) if name else source)


class Message(NamedTuple):
    """A message of a mailbox, still as bytes."""

    source: Source
    number: int
    data: bytes

    def fingerprint(self) -> bytes:
        return self.data

    def read_into(self, contents: Contents) -> None:
        source = contents.listening_to(self.source)
        contents.documents += FORMATS["mbox"].load().documents(self.data, self.number, source)


class Read(NamedTuple):
    """A document that has been read already, since its file cannot be cut."""

    document: Document

    def fingerprint(self) -> bytes:
        document = self.document
        return jsonl.dumps([document.text, document.id, document.fields, document.pages])

    def read_into(self, contents: Contents) -> None:
        contents.documents.append(self.document)


Piece = Lines | Files | Message | Read
"""The items that the input is divided into."""


class Part(NamedTuple):
    items: list[Piece]
    size: int
    """About how many bytes it holds."""

    @property
    def expected(self) -> int:
        """How many documents it is likely to hold."""
        return sum(map(_expected, self.items))

    def fingerprint(self) -> bytes:
        """Bytes that change whenever its documents may."""
        digest = hashlib.sha256()
        for item in self.items:
            digest.update(item.fingerprint())
        return digest.digest()


def split(sources: Iterable[Source]) -> Iterator[Part]:
    """Divide the input, in the same way in every run: resuming relies on it. There is at least one part."""
    _keep_freed_memory()
    items: list[Piece] = []
    size, limit, is_first = 0, FIRST_PART, True
    for source in sources:
        for item in _items(source, lambda: limit):  # noqa: B023 (the limit grows while the items come)
            items.append(item)
            size += _size(item)
            if size >= limit or isinstance(item, Lines):  # these are cut to a part's size
                yield Part(items, size)
                items, size, limit, is_first = [], 0, min(2 * limit, LARGEST_PART), False
    if items or is_first:
        yield Part(items, size)


def _keep_freed_memory() -> None:
    """glibc gives each part fresh pages, which doubles the cost of cutting, until it frees a larger block."""
    bytes(REUSED_MEMORY)


def _size(item: Piece) -> int:
    if isinstance(item, Lines):
        return len(item.cut.data)
    if isinstance(item, Files):
        return sum(PER_FILE + size for _, size, _ in item.listed)
    return PER_DOCUMENT + len(item.fingerprint())


def _expected(item: Piece) -> int:
    if isinstance(item, Lines):
        return item.cut.records
    return len(item.listed) if isinstance(item, Files) else 1


def _items(source: Source, limit: Callable[[], int]) -> Iterator[Piece]:
    if source.path.is_dir() and not folders.is_dataset(source.path):
        yield from _folder_items(source, limit)
    elif source.path.is_file() and source.path.name.lower().endswith(EXTRACTED):
        status = source.path.stat()
        yield Files(_portable(source), [("", status.st_size, status.st_mtime_ns)])
    else:
        yield from _opened_items(source, limit)


def _folder_items(folder: Source, limit: Callable[[], int]) -> Iterator[Piece]:
    """Files for the workers, a part's worth at a time, and between them the files that are opened here."""
    portable, entry = _portable(folder), None
    listed: list[ListedFile] = []
    room, prefix = limit(), str(folder.path).rstrip(os.sep) + os.sep
    for entry in folders.walk(folder):
        status = _status_for_a_worker(entry)
        if status:
            listed.append((entry.path.removeprefix(prefix), status.st_size, status.st_mtime_ns))
            room -= PER_FILE + status.st_size
        if listed and (room <= 0 or not status):
            yield Files(portable, listed)
            listed, room = [], limit()
        if not status:
            try:
                yield from _opened_items(folder.inside(entry.path), limit)
            except (LexspanError, OSError) as error:
                folder.report(str(error))
    if listed:
        yield Files(portable, listed)
    if entry is None:
        raise reading.no_documents(folder)


def _status_for_a_worker(entry: os.DirEntry[str]) -> os.stat_result | None:
    """A worker holds all of a file's documents at once, so it gets no file that may have very many."""
    try:
        if not entry.is_file():
            return None
        status, name = entry.stat(), entry.name.lower()
    except OSError:  # opening it tells the user what is wrong
        return None
    is_small = status.st_size <= LARGEST_PART and not name.endswith(DECEPTIVE)
    return status if is_small or name.endswith(EXTRACTED) else None


def _opened_items(source: Source, limit: Callable[[], int]) -> Iterator[Piece]:
    if _is_one_file(source) and recognise(source) == "mbox":
        portable = _portable(source)
        for number, data in FORMATS["mbox"].load().messages(source):
            yield Message(portable, number, data)
    elif _is_one_file(source) and (layout := reading.layout(source)):
        yield from _cut_items(source, layout, limit)
    else:
        yield from map(Read, reading.read_source(source))


def _cut_items(source: Source, layout: reading.Layout, limit: Callable[[], int]) -> Iterator[Piece]:
    portable, seekable = _portable(source), source.content.is_plain_file
    cutter = Cutter(iter(source.chunks()), layout.quoted_delimiter)
    header = hashlib.sha256(cutter.skip(layout.header_lines)).digest()
    while cut := cutter.cut(limit()):
        yield Lines(portable, layout, header, cut, seekable)
    yield from map(Read, layout.read(source, cutter.rest(), cutter.line))


def _is_one_file(source: Source) -> bool:
    """Not a dataset's folder, nor a pipe that lies in a folder, which could be waited for for ever."""
    return source.path.is_file() if source.root else not source.path.is_dir()


def _portable(source: Source) -> Source:
    """An unopened copy that can be pickled. Whoever reads it puts in listeners of their own."""
    return replace(source, report=refuse, say=remark)
