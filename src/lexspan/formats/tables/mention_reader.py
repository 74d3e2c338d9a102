"""Reading a table with a row for each mention, as lexspan and other tools write it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lexspan.documents import DETAILS, FLAGS, Document, Record, TooLong, entity_details
from lexspan.formats.source import Source, agrees, offset
from lexspan.formats.tables.cells import all_blank, as_text, is_blank
from lexspan.formats.tables.header import fold

SPAN_COLUMNS = ("mention", "label", "start", "end")
MENTION_COLUMNS = (*SPAN_COLUMNS, *DETAILS, "sentence")
OWN_COLUMNS = {*SPAN_COLUMNS, "guessed", "sentence"}
"""The columns that mark a table as lexspan's own."""
ENTITY_FIELD = "mention."
"""What stands before the name of a column that holds one of an entity's unknown keys."""
TRUE = ("true", "1", "yes", "x", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
"""What people type, and what Excel makes of "True" in some languages."""


def is_own(names: Iterable[str]) -> bool:
    return OWN_COLUMNS.issubset(map(fold, names))


def recognises(
    names: Sequence[str], text: Sequence[str], sample: list[Record], source: Source, place: str
) -> bool:
    """Whether start, end and label are mentions. A user's own columns, such as years, may be so named."""
    columns = {fold(name): name for name in names if name not in text}
    if len(text) > 1 or not {"start", "end", "label"} <= columns.keys():
        return False
    if is_own(names):
        return True
    marks_words, whole = [], ""
    for record in sample:
        whole = as_text(record[text[0]]) or whole
        start, end, quote = (record.get(columns.get(name, "")) for name in ("start", "end", "mention"))
        if not all_blank([start, end]):
            marks_words.append(_marks_words(whole, offset(start), offset(end), as_text(quote)))
    if sum(marks_words) > len(marks_words) / 2:
        source.say(f"{place}: start, end and label mark words in the text, so each row is read as a mention.")
        return True
    if marks_words and source.annotations:
        source.say(f"{place}: start and end mark no words in the text, so they are read as ordinary columns.")
    return False


def _marks_words(text: str, start: int | None, end: int | None, quote: str) -> bool:
    if start is None or end is None or not start < end <= len(text):
        return False
    found = text[start:end]
    if quote:
        return agrees(found, quote)
    edges = [text[at - 1 : at + 1] for at in (start, end) if 0 < at < len(text)]
    # Scripts without spaces have no case either, and a word may end anywhere in them.
    inside_a_word = any(
        pair.isalnum() and all(c.lower() != c.upper() or c.isdigit() for c in pair) for pair in edges
    )
    return found == found.strip() and not inside_a_word


class _Row(NamedTuple):
    """A mention that waits for its text, which any row of its document may hold."""

    place: str
    span: tuple[Any, ...]
    """Its start, end, label and quotation."""
    details: Record
    cells: Record
    """The user's own cells, where they differ from the first row's."""


def documents(records: Iterable[tuple[str, Record]], source: Source) -> Iterator[Document]:
    """Gather rows by id, in any order. One row of a document has its text, or every row has."""
    gathered: list[tuple[Document, list[_Row]]] = []
    latest: dict[Any, int] = {}
    columns: dict[str, str] | None = None
    for place, record in records:
        if columns is None:
            columns, own = _mention_columns(list(record)), is_own(record)
        text, id = as_text(record.pop(source.text_fields[0])), record.pop(source.id_field or "", None)
        mention = {key: record.pop(name) for key, name in columns.items() if name in record}
        cells = {name: cell for name, cell in record.items() if cell not in (None, "")}
        key = text if is_blank(id) else as_text(id)
        known_text = gathered[latest[key]][0].text if key in latest else None
        # Our own tables give each text once, so there a second one starts another document.
        if known_text is None or (text and known_text and (own or text != known_text)):
            try:
                gathered.append((source.document(text, id, place), []))
            except TooLong as error:
                source.report(str(error))
                continue
            latest[key] = len(gathered) - 1
        document, rows = gathered[latest[key]]
        document.text = document.text or text
        differing = {
            name: cell for name, cell in cells.items() if document.fields.setdefault(name, cell) != cell
        }
        span = tuple(mention.get(name) for name in ("start", "end", "label", "mention"))
        if not all_blank(span[:3]):
            rows.append(_Row(place, span, _details(mention), differing))
    gathered.reverse()
    while gathered:
        yield _annotated(*gathered.pop(), source)


def _mention_columns(names: list[str]) -> dict[str, str]:
    """The columns that describe a mention, by their usual names."""
    folded = [fold(name) for name in names]
    if is_own(names):  # not every table of ours has these, so after "sentence" they are the user's
        users = set(names[folded.index("sentence") + 1 :])
        names = [name for name in names if not (name in users and fold(name) in ("page", *FLAGS))]
    entity_fields = {name: name for name in names if name.startswith(ENTITY_FIELD)}
    return {fold(name): name for name in reversed(names) if fold(name) in MENTION_COLUMNS} | entity_fields


def _details(mention: Record) -> Record:
    """The keyword arguments of `Entity`, from cells that may all be text."""
    record: Record = {}
    for name, cell in mention.items():
        if is_blank(cell) or not (name in DETAILS or name.startswith(ENTITY_FIELD)):
            continue
        kind = DETAILS.get(name)
        if kind is bool:
            cell = fold(cell) in TRUE
        elif kind is str:
            cell = as_text(cell)
        elif kind:
            with suppress(ValueError):
                cell = kind(as_text(cell).replace(",", "."))
        record[name.removeprefix(ENTITY_FIELD)] = cell
    return entity_details(record)


def _annotated(document: Document, rows: list[_Row], source: Source) -> Document:
    """The document with its mentions. A column that varies among its rows is the mentions', not its own."""
    varying = {
        name: document.fields.pop(name, None) for name in dict.fromkeys(n for row in rows for n in row.cells)
    }
    for row in rows:
        if varying:
            row.details["fields"] = row.details.get("fields", {}) | varying | row.cells
        start, end, label, quote = row.span
        source.annotate(document, start, end, label, as_text(quote), row.place, **row.details)
    if not source.annotations:  # there are no mentions to hold them
        document.fields |= varying
    return document
