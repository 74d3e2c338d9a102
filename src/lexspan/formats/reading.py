"""From paths to documents."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, ignore, refuse, remark
from lexspan.files import StrPath
from lexspan.formats import folders, registry
from lexspan.formats.earlier_outputs import EarlierOutputs, text_key
from lexspan.formats.recognition import recognise
from lexspan.formats.source import Source

MOST_REMARKS = 20
"""A folder of ten thousand like files must not bury its problems under as many remarks."""


def read(
    paths: StrPath | Iterable[StrPath],
    *,
    annotations: bool = True,
    rename: Mapping[str, str] | None = None,
    format: str | None = None,
    report: Report = refuse,
    text_field: str | Iterable[str] | None = None,
    id_field: str | None = None,
    fields_are_hints: bool = False,
    encoding: str | None = None,
    say: Report = remark,
) -> Iterator[Document]:
    """Read files, folders or standard input ("-"), lazily and in order.

    A bad record, annotation or file within a folder goes to `report`, and reading goes on. What was chosen
    where there was a choice goes to `say`. `rename` maps old labels to new ones. `encoding` is that of the
    files which are not UTF-8. `text_field` and `id_field` name a table's columns or a JSON record's keys,
    and several text fields are read as one text. With `fields_are_hints`, a record's own "text" comes first.
    """
    inputs = sources(
        paths,
        annotations=annotations,
        rename=rename or {},
        format=format,
        report=report,
        text_field=text_field,
        id_field=id_field,
        fields_are_hints=fields_are_hints,
        encoding=encoding,
        say=say,
    )
    return _numbered(chain.from_iterable(map(read_source, inputs)))


def sources(
    paths: StrPath | Iterable[StrPath],
    *,
    text_field: str | Iterable[str] | None = None,
    say: Report = remark,
    **options: Any,
) -> list[Source]:
    """A source for each input, with the options of `read`. All are checked before work is spent on any."""
    inputs = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for path in inputs:
        if path != Path("-") and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long name)
            raise LexspanError(f"{path}: no such file or folder. Check the path.")
    if options.get("format"):
        registry.find(options["format"], registry.READABLE)
    text_fields = tuple(dict.fromkeys([text_field] if isinstance(text_field, str) else text_field or ()))
    remarks = Remarks(say)
    found = [Source(path, text_fields=text_fields, say=remarks, **options) for path in inputs]
    return [
        replace(each, earlier_outputs=EarlierOutputs(each)) if each.path.is_dir() else each for each in found
    ]


class Remarks:
    """A `say` that tells each thing once, and only the first few."""

    def __init__(self, say: Report) -> None:
        self.say = say
        self.said: set[str] = set()

    def __call__(self, message: str) -> None:
        if message not in self.said and len(self.said) <= MOST_REMARKS:
            self.said.add(message)
            enough = len(self.said) > MOST_REMARKS
            self.say("Further remarks on how files are read are not shown." if enough else message)


def _numbered(documents: Iterable[Document]) -> Iterator[Document]:
    for number, document in enumerate(documents, 1):
        if document.id is None:
            document.id = str(number)
        yield document


def read_source(source: Source) -> Iterator[Document]:
    """The documents of a file or a folder, with None for a missing id.

    What is wrong with a file that was found in a folder is reported, and not raised.
    """
    try:
        if not source.path.is_dir():
            yield from _read_file(source)
        elif dataset := folders.dataset_files(source.path):
            for path, format in dataset:
                yield from registry.FORMATS[format].load().read(replace(source, path=path))
        else:
            yield from _read_folder(source)
    except (LexspanError, PermissionError) as error:
        if not source.root:
            raise
        source.report(str(error))


def _read_folder(folder: Source) -> Iterator[Document]:
    documents = chain.from_iterable(read_source(folder.inside(entry)) for entry in folders.walk(folder))
    if (first := next(documents, None)) is None:
        raise no_documents(folder)
    yield first
    yield from documents


def no_documents(folder: Source) -> LexspanError:
    return LexspanError(f"{folder}: the folder holds no documents that can be read. Check the path.")


def _read_file(source: Source) -> Iterator[Document]:
    if source.root and not source.path.is_file() and source.path.exists():
        raise LexspanError(
            f"{source}: is a pipe or a device, which is read only if it is named. Move it away."
        )
    format = recognise(source)
    documents = registry.FORMATS[format].load().read(source)
    if (first := next(documents, None)) is None:
        return
    documents = chain([first], documents)
    if (new := _new_in_earlier_output(source, format, first)) is None:
        yield from documents
    elif new:
        source.say(
            f"{source}: is an earlier output. Only the texts that no other file holds are read: {len(new):,}."
        )
        yield from (document for document in documents if text_key(document) in new)
    else:
        source.say(f"{source}: passed over as an earlier output, which only repeats other files.")


def _new_in_earlier_output(source: Source, format: str, first: Document) -> Collection[int] | None:
    return source.earlier_outputs.new_texts(source, format, first) if source.earlier_outputs else None


class Layout(Protocol):
    """How to read any run of a file's records, in this process or another."""

    @property
    def header_lines(self) -> int:
        """The lines before the first record."""

    @property
    def quoted_delimiter(self) -> str | None:
        """The delimiter, if a cell in quotation marks may hold a line break."""

    def read(self, source: Source, pieces: Iterable[bytes], first_line: int) -> Iterator[Document]:
        """The documents in bytes that start and end where records do. It does not open the source."""


def layout(source: Source) -> Layout | None:
    """The layout of a file that can be cut between its records, or else None. The file stays unread."""
    format = recognise(source)
    module = registry.FORMATS[format].load()
    if not hasattr(module, "layout") or b"\n" not in source.content.head:
        return None
    if source.root:
        first = next(module.read(replace(source, report=ignore)), None)
        if first is None or _new_in_earlier_output(source, format, first) is not None:
            return None
    found: Layout | None = module.layout(source)
    return found
