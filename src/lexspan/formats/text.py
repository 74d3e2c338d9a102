"""Plain text: one document a file, named by its path."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats.annotations import fitting
from lexspan.formats.source import Source

# Windows' forbidden characters and devices, and whatever would hide a file or lead out of the folder
UNFIT_IN_A_PATH = r'[<>:"\\|?*]|(?<![^/])(?:[./~]|(?i:con|prn|aux|nul|com\d|lpt\d)(?![^/.]))|/$'


def read(source: Source) -> Iterator[Document]:
    yield document(source)


def document(source: Source) -> Document:
    """The file's text. Its id is its path within the folder that was named, without the extension."""
    name = source.path.relative_to(source.root or source.path.parent).as_posix().removesuffix(".gz")
    if source.path.suffix[1:].isalpha():
        name = Path(name).with_suffix("").as_posix()
    return source.document(source.text(), None if name == "-" else name, str(source))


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
