"""Reading a table with a row for each mention, as lexspan and other tools write it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from lexspan.documents import DETAILS, FLAGS, LONGEST_TEXT, Document, Record, entity_details, too_long
from lexspan.formats.source import Source, agrees, offset
from lexspan.formats.tables.cells import all_blank, as_text, is_blank
from lexspan.formats.tables.header import fold
from lexspan.formats.tables.sorting import sorted_on_disk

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

    number: int
    place: str
    id: Any
    text: str
    span: tuple[Any, ...]
    """Its start, end, label and quotation."""
    details: Record
    cells: Record
    """The user's own cells that are filled."""


def documents(records: Iterable[tuple[str, Record]], source: Source) -> Iterator[Document]:
    """Gather rows by id, in any order. One row of a document has its text, or every row has.

    The last row may belong to the first document, so all wait on disk. Documents come in the table's order.
    """
    records = iter(records)
    if (first := next(records, None)) is None:
        return
    names = list(first[1])
    rows = _rows(chain([first], records), _mention_columns(names), source)
    stretches = ((key, list(adjacent)) for key, adjacent in groupby(rows, _document_key))
    by_key = sorted_on_disk(stretches, str(source))
    gathered = _gathered(by_key, gives_each_text_once=is_own(names))
    for _, together in sorted_on_disk(((each[0].number, each) for each in gathered), str(source)):
        yield _document(together, source)


def _rows(records: Iterable[tuple[str, Record]], columns: dict[str, str], source: Source) -> Iterator[_Row]:
    text_above = ""
    for number, (place, record) in enumerate(records):
        text, id = as_text(record.pop(source.text_fields[0])), record.pop(source.id_field or "", None)
        if len(text) > LONGEST_TEXT:
            source.report(str(too_long(place)))
            continue
        text = text_above = text_above if text == text_above else text  # one copy serves all its rows
        mention = {key: record.pop(name) for key, name in columns.items() if name in record}
        span = tuple(map(mention.get, ("start", "end", "label", "mention")))
        cells = {name: cell for name, cell in record.items() if cell not in (None, "")}
        yield _Row(number, place, id, text, span, _details(mention), cells)


def _document_key(row: _Row) -> bytes:
    return (row.text if is_blank(row.id) else as_text(row.id)).encode(errors="surrogatepass")


def _gathered(by_key: Iterable[tuple[bytes, list[_Row]]], gives_each_text_once: bool) -> Iterator[list[_Row]]:
    """Each document's rows, of which one keeps the text. Under the same id, a further text starts another."""
    for _, stretches in groupby(by_key, itemgetter(0)):
        together: list[_Row] = []
        text = ""
        for row in (row for _, stretch in stretches for row in stretch):
            if row.text and text and (gives_each_text_once or row.text != text):
                yield together
                together, text = [], ""
            together.append(row._replace(text="") if row.text and text else row)
            text = text or row.text
        yield together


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


def _document(rows: list[_Row], source: Source) -> Document:
    """The document with its mentions. A column that varies among them is the mentions', not its own."""
    text = next((row.text for row in rows if row.text), "")
    fields: Record = {}
    mentions: list[tuple[_Row, Record]] = []
    for row in rows:
        differing = {name: cell for name, cell in row.cells.items() if fields.setdefault(name, cell) != cell}
        if not all_blank(row.span[:3]):
            mentions.append((row, differing))
    varying_names = dict.fromkeys(name for _, differing in mentions for name in differing)
    varying = {name: fields.pop(name) for name in varying_names}
    if not source.annotations:  # there are no mentions to hold them
        fields |= varying
    document = source.document(text, rows[0].id, rows[0].place, fields)
    for row, differing in mentions:
        if varying:
            row.details["fields"] = row.details.get("fields", {}) | varying | differing
        start, end, label, quote = row.span
        source.annotate(document, start, end, label, as_text(quote), row.place, **row.details)
    return document
