"""Writing the user's own table back, row for row, with a column for each label."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from lexspan.documents import Document, Record, add_fields
from lexspan.errors import Report
from lexspan.files import StrPath
from lexspan.formats.tables.mention_writer import for_excel
from lexspan.formats.tables.spool import Spool
from lexspan.formats.tables.writer import write_rows

SEPARATOR = "; "
NEGATED = " (negated)"
NUMBER = re.compile(r"(?!-0\Z)-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,14})?")
"""A number that loses nothing by becoming one, unlike 007."""


class _Columns:
    """What the rows so far tell about the table's columns."""

    def __init__(self, labels: Iterable[str]) -> None:
        self.own: dict[str, None] = {}
        self.found = set(labels)
        self.not_numbers: set[str] = set()
        """All but the columns of a CSV or TSV file that hold nothing except numbers."""
        self.arrow_types: dict[str, Any] | None = None
        """The types of Parquet columns, as long as all the rows agree on them."""

    def note(self, document: Document, cells: Record, found: Record) -> None:
        header = document.row.header if document.row else None
        self.own |= dict.fromkeys([*(header.names if header else ()), *cells])
        self.found.update(found, (name.removesuffix(NEGATED) for name in found))
        for name in cells.keys() - self.not_numbers:
            if not header or header.typed or (cells[name] and not NUMBER.fullmatch(cells[name])):
                self.not_numbers.add(name)
        types = (header and header.arrow_types) or {}
        if self.arrow_types is None:
            self.arrow_types = dict(types)
        elif self.arrow_types != types:
            self.arrow_types = {
                name: kind for name, kind in self.arrow_types.items() if types.get(name) == kind
            }


def save(
    documents: Iterable[Document], path: StrPath | None, report: Report, kind: str, labels: Iterable[str] = ()
) -> None:
    """Each of `labels` gets its column even if it is never found."""
    columns = _Columns(labels)

    def gathered() -> Iterator[tuple[Record, Record]]:
        for document in documents:
            cells, found = _own_cells(document), _found(document)
            columns.note(document, cells, found)
            if kind == "xlsx":
                cells, found = (for_excel(each, document.place, report) for each in (cells, found))
            yield cells, found

    with Spool(gathered()) as spool:
        own, label_columns = list(columns.own or ("id", "text")), sorted(columns.found)
        numeric = columns.own.keys() - columns.not_numbers if kind in ("xlsx", "parquet") else set()
        header = list(own)
        for name in label_columns:
            while name in header:
                name += " (found)"
            header.append(name)
        rows = (
            [
                *(_number(cells.get(name), kind) if name in numeric else cells.get(name) for name in own),
                *map(found.get, label_columns),
            ]
            for cells, found in spool
        )
        write_rows(path, header, rows, kind, columns.arrow_types)


def _own_cells(document: Document) -> Record:
    if document.row:
        return document.row.cells
    return add_fields({"id": document.id, "text": document.text}, document.fields)


def _found(document: Document) -> Record:
    """The names in a document, each once and in order, by column. Negated ones have columns of their own."""
    names: dict[str, dict[str, str]] = {}
    for entity in document.entities:
        name = entity.name or " ".join(document.text[entity.start : entity.end].split())
        remarks = ["uncertain"] * entity.uncertain + ["other person"] * entity.other_person
        if remarks:
            name += f" ({', '.join(remarks)})"
        column = entity.label + NEGATED if entity.negated else entity.label
        names.setdefault(column, {}).setdefault(name.casefold(), name)
    return {column: SEPARATOR.join(spellings.values()) for column, spellings in names.items()}


def _number(cell: str | None, kind: str) -> int | float | Decimal | None:
    """A CSV file's number as one that can be summed. A decimal keeps its trailing zeros in Excel."""
    if not cell:
        return None
    if "." not in cell:
        return int(cell)
    return Decimal(cell) if kind == "xlsx" else float(cell)
