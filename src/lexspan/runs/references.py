"""A task for another machine: as references to files that it may see too, or with their content."""

import os
import zlib
from pathlib import Path
from typing import NamedTuple

from lexspan.errors import LexspanError
from lexspan.runs.jobs import Task
from lexspan.runs.parts import Contents, Files, Item, Lines


class Unseen(LexspanError):
    """A file is not there, or is not as the client saw it."""


def _unseen(path: object) -> Unseen:
    return Unseen(f"{path}: has changed or gone since the run began. Run it again.")


class _Stretch(NamedTuple):
    """`Lines` without their bytes."""

    lines: Lines
    size: int
    checksum: int

    def fetched(self) -> Lines:
        path, cut = self.lines.source.path, self.lines.cut
        try:
            with path.open("rb") as file:
                file.seek(cut.offset)
                data = file.read(self.size)
        except OSError:
            raise _unseen(path) from None
        if zlib.crc32(data) != self.checksum:
            raise _unseen(path)
        return self.lines._replace(cut=cut._replace(data=data))

    def read_into(self, contents: Contents) -> None:
        self.fetched().read_into(contents)


def by_reference(task: Task) -> Task:
    """The task without the bytes that can be read from a file again."""
    return task._replace(items=list(map(_without_bytes, task.items)))


def _without_bytes(item: Item) -> Item:
    if not (isinstance(item, Lines) and item.seekable):
        return item
    data = item.cut.data
    return _Stretch(item._replace(cut=item.cut._replace(data=b"")), len(data), zlib.crc32(data))


def holds_no_text(task: Task) -> bool:
    return all(isinstance(item, _Stretch | Files) for item in task.items)


def followed(task: Task) -> Task:
    """The task as this machine sees its files. Raises `Unseen` if they are not the client's."""
    for item in task.items:
        if isinstance(item, Files):
            for name, size, modified in item.listed:
                _check_is_here(item.source.path / name, size, modified)
    return task._replace(
        items=[item.fetched() if isinstance(item, _Stretch) else item for item in task.items]
    )


def _check_is_here(path: Path, size: int, modified: int) -> None:
    try:
        status = path.stat()
    except OSError:
        raise _unseen(path) from None
    same_time = abs(status.st_mtime_ns - modified) < 10**9  # a file server may round it
    if not (status.st_size == size and same_time and os.access(path, os.R_OK)):
        raise _unseen(path)


def by_value(task: Task) -> Task:
    """The task with all that it needs inside it. Whole files are read here."""
    items: list[Item] = []
    for item in task.items:
        if isinstance(item, Files):
            items.append(contents := Contents())
            item.read_into(contents)
        else:
            items.append(item.fetched() if isinstance(item, _Stretch) else item)
    return task._replace(items=items)
