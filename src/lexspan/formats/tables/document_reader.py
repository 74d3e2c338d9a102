"""Documents from a table: a row a document, or else a row a mention."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lexspan.documents import Document, Header, Record, TableRow
from lexspan.errors import LexspanError, ignore
from lexspan.formats import decoding, jsonl
from lexspan.formats.annotations import huggingface
from lexspan.formats.annotations.records import repeats_documents
from lexspan.formats.source import Source
from lexspan.formats.tables import delimited, header, mention_reader, parquet, workbook
from lexspan.formats.tables.cells import TypedRow, all_blank, as_text, is_blank
from lexspan.formats.tables.delimited import SAMPLE_ROWS

FENCE = re.compile(r"```\w*")
"""What a table that was copied from a chat has above and below it."""
SAMPLE_LINES = 20 * SAMPLE_ROWS
SPAN_COLUMNS = ("label", "entities", "spans")
"""Annotation tools put a row's spans in one of these, as JSON."""


@dataclass(frozen=True)
class Table:
    """What a table's first rows say about all of them."""

    place: str
    header: Header
    titles: list[Any]
    """The header's own cells, which come again where files were joined."""
    header_lines: int
    text: tuple[str, ...]
    id: str | None
    of_mentions: bool = False

    def documents(self, rows: Iterable[TypedRow], source: Source, alone: bool = True) -> Iterator[Document]:
        """The documents in rows below the header. Unless they are `alone`, more rows are read elsewhere."""
        source = replace(source, text_fields=self.text, id_field=self.id, fields_are_hints=False)
        if self.of_mentions:
            yield from mention_reader.documents(self.records(rows, source), source)
            return
        under_way: dict[str, TableRow] = {}

        def as_json() -> Iterator[tuple[str, Record]]:
            for place, record in self.records(rows, source):
                under_way[place] = TableRow(self.header, dict(record))
                yield place, self._as_json(record)

        for document in jsonl.documents(as_json(), source, alone):
            document.row = under_way.pop(document.place, None)
            yield document

    def records(self, rows: Iterable[TypedRow], source: Source) -> Iterator[tuple[str, Record]]:
        """Each row's place, and its cells by column."""
        names, typed = self.header.names, self.header.typed
        nameless = [name for name, title in zip(names, self.titles, strict=False) if is_blank(title)]
        for line, cells in rows:
            place = f"{self.place}, line {line}"
            if line <= self.header_lines or (cells == self.titles and len(names) > 1):
                continue
            if len(cells) == 1 and not typed and FENCE.fullmatch(cells[0]):
                continue
            record = dict(zip(names, cells, strict=False))
            if len(cells) < len(names):
                record |= dict.fromkeys(names[len(cells) :], None if typed else "")
            elif len(cells) > len(names) and not all_blank(cells[len(names) :]):
                if not typed and not all_blank(cells[len(self.titles) :]):
                    source.report(f"{place}: more cells than the header. Put the text in quotation marks.")
                    continue
                if all_blank(record.values()):
                    source.say(f"{place}: a cell that lies outside the table is not read.")
                    continue
                beyond = enumerate(cells[len(names) :], len(names) + 1)
                record |= {header.untitled(number): cell for number, cell in beyond if not is_blank(cell)}
            for name in nameless:
                if is_blank(record[name]):
                    del record[name]
            yield place, record

    def _as_json(self, record: Record) -> Record:
        for name in self.text:
            record[name] = as_text(record[name])
        for name in SPAN_COLUMNS:
            if name in record and name not in self.text and str(record[name]).startswith(("[{", "[[", "[]")):
                with suppress(ValueError, TypeError, RecursionError):
                    record[name] = json.loads(record[name])
        return record


@dataclass(frozen=True)
class DelimitedLayout:
    """The choices that are made once for a CSV or TSV file. With them, any run of its rows can be read."""

    encoding: str
    delimiter: str
    quoted: bool
    padded: bool
    """Whether a space follows each delimiter, as people type it."""
    table: Table

    @property
    def header_lines(self) -> int:
        return self.table.header_lines

    @property
    def quoted_delimiter(self) -> str | None:
        return self.delimiter if self.quoted else None

    def read(self, source: Source, pieces: Iterable[bytes], first_line: int) -> Iterator[Document]:
        return self.table.documents(self.rows(source, pieces, first_line), source, alone=False)

    def rows(self, source: Source, pieces: Iterable[bytes], first_line: int = 1) -> Iterator[TypedRow]:
        blocks = decoding.text_blocks(pieces, self.encoding, str(source))
        return delimited.stream(
            blocks,
            self.delimiter,
            self.quoted,
            str(source),
            source.report,
            first_line=first_line,
            padded=self.padded,
        )


def read(source: Source) -> Iterator[Document]:
    if workbook.is_workbook(source.content.head):
        yield from _read_workbook(source)
    elif parquet.is_parquet(source.content.head):
        yield from _read_parquet(source)
    elif found := _delimited_layout(source):
        yield from found.table.documents(found.rows(source, source.chunks()), source)


def layout(source: Source) -> DelimitedLayout | None:
    """The layout of a table whose rows can be read apart from one another."""
    if workbook.is_workbook(source.content.head) or parquet.is_parquet(source.content.head):
        return None
    found = _delimited_layout(source)
    if not found or found.table.of_mentions or repeats_documents(source, found.table.header.names):
        return None
    return found if decoding.can_be_cut(found.encoding, found.delimiter) else None


def _delimited_layout(source: Source) -> DelimitedLayout | None:
    """None for a file without a row."""
    place, encoding = str(source), source.content.encoding(source.encoding, source.say)

    def preview() -> Iterator[str]:
        return decoding.text_blocks(source.content.preview(), encoding, place)

    top, lines = "", 0
    for block in preview():
        top, lines = top + block, lines + decoding.count_lines(block)
        if lines > SAMPLE_LINES or len(top) > decoding.SAMPLE_SIZE:
            break
    delimiter = delimited.delimiter_of(top, lambda cells: header.names_text(cells[:1000], source))
    quoted = delimited.is_quoted(preview(), delimiter)  # only the whole file tells
    padded = delimited.is_padded(top, delimiter)
    problems: list[str] = []
    rows = delimited.stream([top], delimiter, quoted, place, problems.append, padded=padded)
    rows = (row for row in rows if not FENCE.fullmatch("".join(row[1])))
    sample = list(islice(rows, 1))
    header_is_at_fault = bool(problems)
    sample += islice(rows, SAMPLE_ROWS)
    table = _table(sample, source, place, typed=False) if sample else None
    if header_is_at_fault and not (table and table.text):
        raise LexspanError(problems[0])
    if table is None:
        return None
    return DelimitedLayout(encoding, delimiter, quoted, padded, _settled(table, sample, source))


def _read_parquet(source: Source) -> Iterator[Document]:
    file: Path | bytes = source.path if source.content.is_plain_file else b"".join(source.content.preview())
    place, types = str(source), parquet.column_types(file, str(source))
    lists = {name for name, kind in types.items() if "list" in str(kind)}
    tagged_words = lists & {"tokens", "words"} and lists & set(huggingface.TAG_KEYS)
    if tagged_words or ("tokens" in lists and not header.text_columns(list(types), source)):
        yield from jsonl.documents(huggingface.records(source), source)
        return
    rows = parquet.rows(file, place)
    sample = list(islice(rows, SAMPLE_ROWS))
    table = _table(sample[:1], source, place, typed=True, arrow_types=types)
    yield from _settled(table, sample, source).documents(chain(sample, rows), source)


def _read_workbook(source: Source) -> Iterator[Document]:
    sheets = workbook.sheets(source.whole(workbook.LARGEST_WORKBOOK), str(source), say=source.say)
    samples = {sheet.name: list(islice(sheet.rows(), SAMPLE_ROWS)) for sheet in sheets}
    tables = {
        name: _table(
            sample, source, f"{source}, sheet {name}" if len(sheets) > 1 else str(source), typed=True
        )
        for name, sample in samples.items()
    }
    chosen = _sheets_of_documents(tables, source) if len(sheets) > 1 else list(tables)
    for sheet in sheets:
        if sheet.name in chosen:
            table = _settled(tables[sheet.name], samples[sheet.name], source)
            for document in table.documents(sheet.rows(), source):
                if len(chosen) > 1:
                    for record in [document.fields, *([document.row.cells] if document.row else [])]:
                        record.setdefault("sheet", sheet.name)
                yield document


def _sheets_of_documents(tables: dict[str, Table], source: Source) -> list[str]:
    """The sheets that surely hold documents, and those that are laid out like them."""
    with_text = {name: table for name, table in tables.items() if table.text}
    sure = [table for table in with_text.values() if header.names_text(table.text, source)]
    models = sure or list(with_text.values())[:1]

    def others(table: Table) -> set[str]:
        return {header.fold(name) for name in table.header.names if name not in table.text}

    def is_like(table: Table, model: Table) -> bool:
        same_text = list(map(header.fold, table.text)) == list(map(header.fold, model.text))
        if same_text and sure:
            return True
        return bool(others(table) & others(model)) or (same_text and others(table) == others(model))

    chosen = [name for name, table in with_text.items() if any(is_like(table, model) for model in models)]
    if not chosen or (not sure and len(chosen) < len(with_text)):
        listed = "; ".join(
            f"{name} has {', '.join(table.header.names[:12])}" for name, table in tables.items()
        )
        raise LexspanError(
            f"{source}: which sheet and column hold the text? {listed}. Name the column with --text-field, "
            "or save the sheet by itself."
        )
    left = [name for name in tables if name not in chosen]
    unread = f" Not read, since its text column is missing or differs: {', '.join(left)}." if left else ""
    source.say(f"{source}: of its sheets, reading {', '.join(chosen)}.{unread}")
    return chosen


def _table(
    sample: list[TypedRow],
    source: Source,
    place: str,
    typed: bool,
    arrow_types: Mapping[str, Any] | None = None,
) -> Table:
    """The table that some first rows begin. Its `text` is empty if no column is known to hold that."""
    line, titles = sample[header.find_header(sample, source)]
    names = header.column_names(titles)
    last_line = line if typed else line + decoding.count_lines(" ".join(titles))
    return Table(
        place, Header(names, typed, arrow_types), titles, last_line, header.text_columns(names, source), None
    )


def _settled(table: Table, sample: list[TypedRow], source: Source) -> Table:
    """A table that is to be read, with its id and its kind chosen, and the user told of each choice."""
    names, place = table.header.names, table.place
    if not table.text:
        raise header.no_text_column(names, source, place)
    table = replace(
        table, id=header.id_column([name for name in names if name not in table.text], source, place)
    )
    if table.titles is not sample[0][1]:
        source.say(f"{place}: the header is on line {table.header_lines}, and what is above it is not read.")
    if not header.names_text(table.text, source):
        source.say(f'{place}: the text is in the column "{table.text[0]}". --text-field names another.')
    if table.id and header.fold(table.id) not in ("id", header.fold(source.id_field)):
        source.say(f'{place}: the id is in the column "{table.id}". --id-field names another.')
    quietly = replace(source, report=ignore, say=ignore)
    records = [record for _, record in table.records(sample, quietly)]
    return replace(table, of_mentions=mention_reader.recognises(names, table.text, records, source, place))
