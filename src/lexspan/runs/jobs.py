"""What is done with each part of a run, wherever it is sent: read it, tag it, and pack it for the sink."""

import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from lexspan.documents import Document, Entity
from lexspan.formats.source import Source
from lexspan.runs.parts import Contents, Item, Part


class Pipe(Protocol):
    """A tagger or a matcher."""

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]: ...


class Packing(Protocol):
    """The side of a sink that the workers use."""

    def pack(self, documents: list[Document]) -> bytes: ...

    def renamed(self, data: bytes, ids: dict[int, str]) -> bytes:
        """Packed documents, with new ids for those at some positions."""


class Task(NamedTuple):
    items: Sequence[Item]
    first_number: int
    """The number that its first document probably has in the run. Earlier parts may not be read yet."""
    size: int
    """About how many bytes of input it stands for."""


@dataclass
class Result:
    data: bytes | Path
    """The packed documents, or the file in which a worker left them."""
    checksum: int
    documents: int
    problems: list[str]
    remarks: list[str]
    numbered: Sequence[int] = ()
    """The positions of the documents that had no id, and got their number as one."""

    def load(self) -> bytes:
        if isinstance(self.data, Path):
            path, self.data = self.data, self.data.read_bytes()
            path.unlink()
        return self.data


Tagging = Callable[[Iterator[Task]], Iterator[Result]]
"""Gives each task's result, in order."""


@dataclass(frozen=True)
class Job:
    tagger: Pipe
    packing: Packing
    folders: dict[Path, Source] = field(default_factory=dict)

    def __call__(self, task: Task) -> Result:
        contents = Contents(folders=self.folders)
        for item in task.items:
            item.read_into(contents)
        documents = contents.documents
        numbered = [position for position, document in enumerate(documents) if document.id is None]
        for position in numbered:
            documents[position].id = str(task.first_number + position)
        found = self.tagger.pipe([document.text for document in documents])
        for document, entities in zip(documents, found, strict=True):
            document.entities = entities
        data = self.packing.pack(documents)
        positions = range(len(documents)) if len(numbered) == len(documents) else numbered  # quick to send
        return Result(data, zlib.crc32(data), len(documents), contents.problems, contents.remarks, positions)


def results_of(parts: Iterator[Part], tagging: Tagging, packing: Packing, done: int = 0) -> Iterator[Result]:
    """Each part's result, with its documents numbered after the `done` that came before.

    A part is sent with a guess at its first number. A blank line or a bad record makes the guess wrong for
    the parts that are under way, and their ids are put right here.
    """
    under_way: deque[tuple[int, int]] = deque()  # each part's guessed first number, and expected documents
    ahead = 0

    def tasks() -> Iterator[Task]:
        nonlocal ahead
        for part in parts:
            guess, expected = done + ahead + 1, part.expected
            under_way.append((guess, expected))
            ahead += expected
            yield Task(part.items, guess, part.size)

    for result in tagging(tasks()):
        guess, expected = under_way.popleft()
        if guess != done + 1 and result.numbered:
            ids = {position: str(done + 1 + position) for position in result.numbered}
            data = packing.renamed(result.load(), ids)
            result = replace(result, data=data, checksum=zlib.crc32(data))
        done, ahead = done + result.documents, ahead - expected
        yield result
