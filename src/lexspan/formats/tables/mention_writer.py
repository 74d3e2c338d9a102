"""Writing a table with a row for each mention, and one for each document that has none."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lexspan.documents import DETAILS, ENTITY_KEYS, Document, Record, add_fields
from lexspan.errors import Report
from lexspan.files import StrPath
from lexspan.formats import jsonl
from lexspan.formats.annotations import fitting
from lexspan.formats.tables.cells import as_written
from lexspan.formats.tables.mention_reader import ENTITY_FIELD, SPAN_COLUMNS
from lexspan.formats.tables.spool import Spool
from lexspan.formats.tables.writer import fits_excel, write_rows

CONTEXT = 500
"""The most characters of a sentence on each side of a mention, since some texts never end a sentence."""


class _Rows(NamedTuple):
    """A document's cells, until the header is known."""

    id: Any
    text: str | None
    fields: Record
    mentions: list[Record]


def save(documents: Iterable[Document], path: StrPath | None, report: Report, kind: str) -> None:
    fields: dict[str, None] = {}
    mention_keys: dict[str, None] = {}

    def gathered() -> Iterator[_Rows]:
        for document in documents:
            text = fitting.holdable(document, report, "a table", "\0")
            mentions = _mentions(document, text)
            fields.update(dict.fromkeys(document.fields))
            for mention in mentions:
                mention_keys.update(dict.fromkeys(mention))
            if kind == "xlsx":
                whole = for_excel({"text": text}, document.place, report)["text"]
                yield _Rows(document.id, whole, for_excel(document.fields, document.place, report), mentions)
            else:
                yield _Rows(document.id, text, document.fields, mentions)

    with Spool(gathered()) as spool:
        details = [name for name in DETAILS if name != "page" or name in mention_keys]
        unknown = [key for key in mention_keys if key.startswith(ENTITY_FIELD)]
        keys = [*SPAN_COLUMNS, *details, *unknown, "sentence"]
        header = add_fields(dict.fromkeys(["id", *keys, "text"]), fields)
        write_rows(
            path, list(header), (row for each in spool for row in _rows(each, keys, list(fields))), kind
        )


def for_excel(cells: Record, place: str, report: Report) -> Record:
    """The cells, with None for each that Excel cannot hold."""
    long = [
        n
        for n, cell in cells.items()
        if isinstance(cell, str | list | dict) and not fits_excel(as_written(cell))
    ]
    for name in long:
        report(f'{place}: "{name}" is too long for Excel, so its cell is empty. CSV and Parquet hold it.')
    return cells | dict.fromkeys(long) if long else cells


def _rows(document: _Rows, keys: list[str], fields: list[str]) -> Iterator[list[Any]]:
    text, passed_through = document.text, [document.fields.get(name) for name in fields]
    for mention in document.mentions or [{}]:
        yield [document.id, *map(mention.get, keys), text, *passed_through]
        text = None


def _mentions(document: Document, text: str) -> list[Record]:
    """Each mention's cells, by column."""
    from lexspan.text.segments import sentences

    spans = sentences(text) if document.entities else []
    starts, ends = [0] + [start for start, _ in spans], [end for _, end in spans] + [len(text)]
    mentions = []
    for entity, record in zip(document.entities, jsonl.entity_records(document), strict=True):
        if entity.fields:
            record = {
                key if key in ENTITY_KEYS else ENTITY_FIELD + key: value for key, value in record.items()
            }
        start = max(starts[bisect_right(starts, entity.start) - 1], entity.start - CONTEXT)
        end = min(ends[bisect_left(ends, entity.end)], entity.end + CONTEXT)
        record["mention"], record["sentence"] = text[entity.start : entity.end], text[start:end]
        mentions.append(record)
    return mentions
