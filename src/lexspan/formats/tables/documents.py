"""Documents in tables. In: a row a document, or the table that this writes. Out: a row a mention."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import fitting, huggingface, offsets
from lexspan.formats.jsonl import Record
from lexspan.formats.source import Source
from lexspan.formats.tables import rows as tables

MENTION_COLUMNS = (
    "mention",
    "label",
    "start",
    "end",
    "score",
    "source",
    "concept",
    "name",
    "guessed",
    "sentence",
)
TEXT_NAMES = re.compile(
    r"(.*[ _-])?text|(abstract|body|comment|content|description|message|narrative|note|review|sentence)s?"
)
TIME = re.compile(r"\d+:\d|\d+[-/.]\d+[-/.]\d|\d+[.,]\d*[1-9]")
"""A start that is no offset: a time, a date, or seconds with a fraction."""
FENCE = re.compile(r"```\w*")
SAMPLE = 100
CONTEXT = 500
"""The most characters of a sentence on each side of a mention, since some texts never end a sentence."""
EXCEL_CELL = 32_767


def read(source: Source) -> Iterator[Document]:
    records = huggingface.records(source) if source.head.startswith("PAR1") else _records(source)
    if not (first := next(records, None)):
        return
    records, columns = chain([first], records), list(first[1])
    if "tokens" not in columns or source.text_field:
        source = replace(
            source, text_field=_text_column(columns, source), id_field=_id_column(columns, source)
        )
    cells = {_fold(name): cell for name, cell in first[1].items()}
    if {"start", "end", "label"} <= cells.keys() and not any(
        TIME.match(str(cells[key])) for key in ("start", "end")
    ):
        yield from _from_mentions(records, source)
    else:
        yield from jsonl.documents(((place, _with_text(row, source)) for place, row in records), source)


def _fold(name: str) -> str:
    return name.strip().casefold()


def _records(source: Source) -> Iterator[tuple[str, Record]]:
    """Each row below the header, by column name. Titles and notes may stand above the header."""

    def is_header(cells: list[str]) -> bool:
        return _fold(source.text_field or "text") in map(_fold, cells)

    if tables.is_binary(next(source.chunks())):
        rows = tables.binary_rows(b"".join(source.chunks()), str(source), is_header)
    else:
        rows = _delimited(source, is_header)
    if not (sample := list(islice(rows, SAMPLE))):
        return
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
    wide = [index for index, width in enumerate(widths) if width > max(widths) / 2]
    at = next((index for index, (_, cells) in enumerate(sample) if is_header(cells)), wide[0])
    header: list[str] = []
    for number, cell in enumerate(sample[at][1], 1):
        header.append(cell.strip() if cell.strip() and cell.strip() not in header else f"column {number}")
    if len(sample) == at + 1:
        _text_column(header, source)  # one row that is no header must not pass for an empty table
    for line, cells in chain(sample[at + 1 :], rows):
        if "".join(cells[len(header) :]).strip():
            source.report(
                f"{source}, line {line}: more cells than the header. Put the text in quotation marks."
            )
        elif cells != sample[at][1] and not FENCE.fullmatch("".join(cells)):
            pairs = zip(header, cells + [""] * len(header), sample[at][1], strict=False)
            yield (
                f"{source}, line {line}",
                {name: cell for name, cell, title in pairs if cell or title.strip()},
            )


def _delimited(source: Source, is_header: tables.IsHeader) -> Iterator[tables.Row]:
    lines = source.whole_lines()
    top = "".join(islice(lines, 20 * SAMPLE))
    delimiter = tables.delimiter_of(top, is_header)
    pieces: Iterable[str] = chain([top], lines)
    # Only the whole file tells whether it is quoted, and a pipe cannot be read again.
    again: Iterable[str] = replace(source, report=lambda _: None).whole_lines()
    if delimiter in tables.UNQUOTED and not source.path.is_file():
        pieces = again = list(pieces)
    return tables.stream(pieces, delimiter, tables.is_quoted(again, delimiter), str(source), source.report)


def _text_column(columns: list[str], source: Source) -> str:
    found = [name for name in columns if _fold(name) == _fold(source.text_field or "text")]
    if not found and not source.text_field:
        found = [name for name in columns if TEXT_NAMES.fullmatch(_fold(name))]
    if len(found) != 1:
        names = ", ".join(f'"{name:.40}"' for name in columns[:30])
        raise LexspanError(
            f"{source}: which column holds the text? The header has {names}. Name one with --text-field, "
            'or give the table a header with "text" in it.'
        )
    return found[0]


def _id_column(columns: list[str], source: Source) -> str | None:
    if found := [name for name in columns if _fold(name) == _fold(source.id_field or "id")]:
        return found[0]
    if source.id_field:
        raise LexspanError(
            f'{source}: no column "{source.id_field}" among {", ".join(columns)}. Check --id-field.'
        )
    found = [name for name in columns if re.fullmatch(r".*[ _-]id|pmid", _fold(name))]
    return found[0] if len(found) == 1 else None


def _with_text(row: Record, source: Source) -> Record:
    """A row as a JSON record. Annotation tools put their spans in one cell, as JSON."""
    if source.text_field:
        row[source.text_field] = "" if row[source.text_field] is None else str(row[source.text_field])
    for key in ("label", "entities", "spans"):
        if key != source.text_field and str(row.get(key)).startswith(("[{", "[[", "[]")):
            with suppress(ValueError, TypeError):
                row[key] = json.loads(row[key])
    return row


def _from_mentions(records: Iterable[tuple[str, Record]], source: Source) -> Iterator[Document]:
    """Gather rows by id, in any order. One row of a document has its text, or every row has."""
    documents: list[tuple[Document, list[tuple[str, Record]]]] = []
    latest: dict[Any, int] = {}
    for place, row in records:
        mention = {_fold(key): row.pop(key) for key in list(row) if _fold(key) in MENTION_COLUMNS}
        text = row.pop(source.text_field or "", mention.get(_fold(source.text_field or ""))) or ""
        id = row.pop(source.id_field or "", None)
        key = text if id in (None, "") else id
        known = documents[latest[key]][0].text if key in latest else None
        if known is None or (text and known and (text != known or "guessed" in mention)):
            latest[key] = len(documents)
            documents.append((source.document(text, id, place), []))
        document, mentions = documents[latest[key]]
        document.text = document.text or text
        document.fields.update((name, cell) for name, cell in row.items() if cell not in (None, ""))
        if any(fitting.cell(mention.get(name)).strip() for name in ("start", "end", "label")):
            mentions.append((place, mention))
    for document, mentions in documents:
        for place, cells in mentions:
            details: Record = {name: cells.get(name) or None for name in ("source", "concept", "name")}
            with suppress(ValueError, TypeError):
                details["score"] = float(str(cells.get("score")).replace(",", "."))
            details["guessed"] = str(cells.get("guessed")).lower() == "true"
            start, end, label, quote = map(cells.get, ("start", "end", "label", "mention"))
            source.annotate(document, start, end, label, quote, place, **details)
        yield document


def save(documents: Iterable[Document], path: Path | None, report: Report, kind: str) -> None:
    documents = iter(documents)
    sample = list(islice(documents, SAMPLE))
    fields = list(dict.fromkeys(key for document in sample for key in _plain(document)))
    header = jsonl.with_fields(
        dict.fromkeys(["id", *MENTION_COLUMNS, "text"]), Document("", fields=dict.fromkeys(fields))
    )
    known = set(fields)

    def rows() -> Iterator[list[Any]]:
        for document in chain(sample, documents):
            text, values = fitting.holdable(document, report, "a table", "\0"), _plain(document)
            if late := sorted(values.keys() - known):
                known.update(late)
                report(f"{document.place}: no column for {', '.join(late)}, which the first records lack.")
            whole: str | None = text
            if kind == "xlsx" and offsets.utf16(text) > EXCEL_CELL:
                whole = None
                report(f"{document.place}: the text is too long for Excel, so only its mentions are there.")
            for cells in _mentions(document, text) or [[None] * len(MENTION_COLUMNS)]:
                yield [document.id, *cells, whole, *map(values.get, fields)]
                whole = None

    tables.write_rows(path, list(header), rows(), kind)


def _plain(document: Document) -> Record:
    return {key: value for key, value in document.fields.items() if not isinstance(value, list | dict)}


def _mentions(document: Document, text: str) -> list[list[Any]]:
    from lexspan.text.words import sentences

    spans = sentences(text) if document.entities else []
    starts, ends = [0] + [start for start, _ in spans], [end for _, end in spans] + [len(text)]
    rows = []
    for e in document.entities:
        start = max(starts[bisect_right(starts, e.start) - 1], e.start - CONTEXT)
        end = min(ends[bisect_left(ends, e.end)], e.end + CONTEXT)
        details = [e.score, e.source, e.concept, e.name, e.guessed or None]
        rows.append([text[e.start : e.end], e.label, e.start, e.end, *details, text[start:end]])
    return rows
