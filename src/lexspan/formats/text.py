"""Plain text: one document a file, named by its path."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats.annotations import fitting
from lexspan.formats.source import Source

# Windows' forbidden characters and devices, and whatever would hide a file or lead out of the folder
UNFIT_IN_A_PATH = r'[<>:"\\|?*]|(?<![^/])(?:[./~]|(?i:con|prn|aux|nul|com\d|lpt\d)(?![^/.]))|/$'


def read(source: Source) -> Iterator[Document]:
    yield document(source)


def document(source: Source) -> Document:
    return source.document(source.text(), id_of(source), str(source))


def id_of(source: Source) -> str | None:
    """The id of a file that is one document: its path in the folder that was named, without the extension."""
    *folders, name = source.path.parts[len(source.root.parts) if source.root else -1 :]
    if name.rpartition(".")[2].isalpha():  # in "report.2024", the number is part of the name
        name = PurePath(name.removesuffix(".gz")).stem
    return None if name == "-" else "/".join([*folders, name])


def save(documents: Iterable[Document], folder: Path, report: Report) -> None:
    for _ in save_each(documents, folder, report):
        pass


def save_each(documents: Iterable[Document], folder: Path, report: Report) -> Iterator[tuple[Document, Path]]:
    name = fitting.namer(report, "a folder", UNFIT_IN_A_PATH, key=str.casefold)
    for each in documents:
        path = folder / f"{name(each)}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(fitting.holdable(each, report, "a text file", "\0").encode())
        yield each, path
