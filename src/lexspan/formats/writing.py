"""From documents to a file, a folder or standard output."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report, refuse
from lexspan.files import StrPath, staged
from lexspan.formats import output, registry

ROWS = ("mentions", "documents")
"""What a table can have a row for."""


def write(
    documents: Iterable[Document],
    out: StrPath | None = None,
    *,
    format: str | None = None,
    report: Report = refuse,
    rows: str = "mentions",
    labels: Iterable[str] = (),
) -> None:
    """Write documents to `out`, whole or not at all, or to standard output.

    `format` defaults to what the extension means, or else JSON Lines. Text or mentions that the format
    cannot hold go to `report`. `rows="documents"` writes a table with a row for each document and a column
    for each label, including those of `labels` that are never found.
    """
    name = choose(out, format, rows)
    chosen = registry.FORMATS[name]
    documents = checked(documents, needs_text=name != "livingner")
    if name in registry.TABLES:
        from lexspan.formats.tables import document_writer, mention_writer

        if rows == "documents":
            document_writer.save(documents, out, report, name, labels)
        else:
            mention_writer.save(documents, out, report, name)
    elif chosen.folder:
        with staged(str(out)) as stage:
            stage.mkdir()
            chosen.load().save(documents, stage, report)
    elif name == "highlight":
        chosen.load().save(documents, out)
    else:
        output.put(chosen.load().encode(documents, report, *chosen.options), out)


def choose(out: StrPath | None, format: str | None, rows: str = "mentions") -> str:
    """The name of the format that `write` would use, or its refusal, before any work is done."""
    if rows not in ROWS:
        raise LexspanError(f'A table has rows of "mentions" or of "documents", not of "{rows}".')
    if rows == "mentions":
        return output.choose(out, format)
    if output.choose(out, format or None, [*registry.TABLES, *registry.WRITABLE]) not in registry.TABLES:
        raise LexspanError("--rows documents writes a table. End --out with .csv, .tsv, .xlsx or .parquet.")
    return output.choose(out, format, registry.TABLES)


def checked(documents: Iterable[Document], needs_text: bool = True) -> Iterator[Document]:
    """Writers rely on each document having an id, a place, and its mentions inside its text."""
    for number, document in enumerate(documents, 1):
        if document.id is None or not document.place:
            id = str(number) if document.id is None else document.id
            document = replace(document, id=id, place=document.place or f"document {id}")
        length = len(document.text)
        if needs_text and not all(0 <= entity.start < entity.end <= length for entity in document.entities):
            raise LexspanError(
                f"{document.place}: a mention lies outside the text. If these are annotations without "
                "their texts, put the folder of texts beside them."
            )
        yield document
