"""From documents to a file, a folder or standard output."""

import gzip
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, refuse
from lexspan.files import StrPath, staged
from lexspan.formats import registry


def write(
    documents: Iterable[Document],
    out: StrPath | None = None,
    *,
    format: str | None = None,
    report: Report = refuse,
) -> None:
    """Write documents to `out`, whole or not at all, or to standard output.

    `format` defaults to what the extension means, or else JSON Lines. Text or mentions that the format
    cannot hold go to `report`.
    """
    path = None if out is None or str(out) == "-" else Path(out)
    name = format or (path and registry.by_suffix(path)) or "jsonl"
    if path and not format and registry.suffix(path) in (".ann", ".arrow", ".xls", ".xlsm", ".xlsb", ".ods"):
        raise LexspanError(
            f"{out}: lexspan reads such files, but writes none. Choose another, such as .xlsx."
        )
    chosen = registry.find(name, registry.WRITABLE)
    module, documents = chosen.load(), _checked(documents, needs_text=name != "livingner")
    if chosen.folder:
        if path is None or (path.exists() and not (path.is_dir() and not any(path.iterdir()))):
            raise LexspanError(f"{name} is written as a folder of files. Give --out a new or empty folder.")
        with staged(path) as stage:
            stage.mkdir()
            module.save(documents, stage, report)
    elif path and (path.is_dir() or str(out).endswith(("/", os.sep))):
        raise LexspanError(f"{out} is a folder, but {name} is one file. Name a file, or pass --format brat.")
    elif hasattr(module, "save"):
        if path and path.exists() and not path.is_file():  # staging would replace it with a file
            raise LexspanError(f"{out} is a pipe or a device. Name a file, or leave out --out and redirect.")
        module.save(documents, path, report, *chosen.options)
    else:
        put(module.encode(documents, report, *chosen.options), path)


def put(chunks: Iterable[bytes], path: Path | None) -> None:
    """Write bytes to a file, gzipped if its name ends in .gz, or to standard output."""
    if path is None:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.writelines(chunks)
        else:  # a notebook
            sys.stdout.writelines(chunk.decode(errors="replace") for chunk in chunks)
        sys.stdout.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as device:
            device.writelines(chunks)
    else:
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with staged(path) as stage, opener(stage, "wb") as file:
            file.writelines(chunks)


def protect(inputs: Iterable[StrPath], out: StrPath | None) -> None:
    """Refuse an output that would take the place of an input."""
    if out is None or not Path(out).is_file():
        return
    for path in map(Path, inputs):
        if path.exists() and (path.samefile(out) or path.resolve() in Path(out).resolve().parents):
            raise LexspanError(f"{out} is among the inputs ({path}) and would be lost. Choose another --out.")


def _checked(documents: Iterable[Document], needs_text: bool) -> Iterator[Document]:
    """Writers rely on each document having an id, a place, and its mentions inside its text."""
    for number, document in enumerate(documents, 1):
        if document.id is None or not document.place:
            id = str(number) if document.id is None else document.id
            place = document.place or f"document {id}"
            document = Document(document.text, id, document.entities, document.fields, place)
        if needs_text and not all(0 <= e.start < e.end <= len(document.text) for e in document.entities):
            raise LexspanError(
                f"{document.place}: a mention lies outside the text. If these are annotations without "
                "their texts, put the folder of texts beside them."
            )
        yield document
