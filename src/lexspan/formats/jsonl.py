"""JSON Lines, the native format, and the way in for every other kind of JSON record."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from typing import Any

import orjson

from lexspan.documents import Document, Record, TooLong, add_fields, entity_details
from lexspan.errors import LexspanError, Report
from lexspan.formats import decoding, json_values, registry
from lexspan.formats.annotations.records import ANNOTATED, gathered, repeats_documents, tool_of
from lexspan.formats.source import Source

TEXT_JOINER = "\n\n"
"""What stands between the texts of several fields. It ends a sentence and a paragraph."""


@dataclass(frozen=True)
class LineLayout:
    """The choices that are made once for a JSON Lines file. With them, any run of its lines can be read."""

    encoding: str
    header_lines = 0
    quoted_delimiter = None

    def read(self, source: Source, pieces: Iterable[bytes], first_line: int) -> Iterator[Document]:
        return documents(self.records(source, pieces, first_line), source, alone=False)

    def records(
        self, source: Source, pieces: Iterable[bytes], first_line: int = 1
    ) -> Iterator[tuple[str, Any]]:
        lines = decoding.split_lines(decoding.text_blocks(pieces, self.encoding, str(source)))
        return _records(json_values.by_line(lines, str(source), first_line))


def read(source: Source) -> Iterator[Document]:
    encoding = source.content.encoding(source.encoding, source.say, is_json=True)
    if not json_values.spans_lines(source.head):
        return documents(LineLayout(encoding).records(source, source.chunks()), source)
    pieces = decoding.text_pieces(source.chunks(), encoding, str(source))
    return documents(_records(json_values.spanning(pieces, str(source))), source)


def layout(source: Source) -> LineLayout | None:
    """The layout of a file whose lines can be read apart from one another."""
    encoding = source.content.encoding(source.encoding, source.say, is_json=True)
    can_be_cut = decoding.can_be_cut(encoding) and not json_values.spans_lines(source.head)
    return LineLayout(encoding) if can_be_cut and not repeats_documents(source, ()) else None


def _records(values: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    for place, value in values:
        if isinstance(value, dict) and "text" in value:
            yield place, value
        else:
            yield from _unpacked(place, value)


def _unpacked(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The records in an array, a BioC collection or the server's answer, or else the value itself."""
    match value:
        case [str(text), dict(annotations)]:  # the pairs of spaCy's training examples
            yield place, {"text": text, **annotations}
        case {"text": str()}:
            yield place, value
        case [str(), *_] if all(isinstance(text, str) for text in value):
            yield from _unpacked(place, [{"text": text} for text in value])
        case list(items) | {"documents": list(items)} | {"PubTator3": list(items)}:
            for number, item in enumerate(items, 1):
                yield from _unpacked(f"{place}, record {number}", item)
        case _:
            yield place, value


def documents(records: Iterable[tuple[str, Any]], source: Source, alone: bool = True) -> Iterator[Document]:
    """Read records, and report the bad ones. Unless they are `alone`, their file has more elsewhere."""
    good = bad = False
    key, id_key = source.text_field or "text", source.id_field or "id"
    one_key = len(source.text_fields) <= 1 and not source.fields_are_hints
    for place, value in gathered(records, source) if alone else records:
        try:
            bare = isinstance(value, dict) and isinstance(value.get(key), str) and ANNOTATED.isdisjoint(value)
            if bare and one_key and (id_key in value or not source.id_field):  # the bulk of large runs
                document = source.document(value.pop(key), value.pop(id_key, None), place, value)
            else:
                document = _by_its_tool(value, source, place)
        except (TooLong, ValueError, LookupError, TypeError, AttributeError) as error:
            source.report(_problem(error, place))
            bad = True
        else:
            good = True
            yield document
    if bad and not good and alone:
        raise LexspanError(f"{source}: none of its records can be read.")


def _by_its_tool(value: Any, source: Source, place: str) -> Document:
    """Read a record in the way of the tool whose keys it has. A bad one raises `ValueError`."""
    if isinstance(value, ValueError):
        raise value
    if not isinstance(value, dict):
        raise ValueError('not an object like {"text": "…"}.')
    tool = tool_of(value, has_text=any(key in value for key in source.text_keys(value)))
    return (registry.FORMATS[tool].load().parse if tool else parse)(value, source, place)


def _problem(error: Exception, place: str) -> str:
    if isinstance(error, TooLong):
        return str(error)
    if isinstance(error, ValueError):
        return f"{place}: {error}"
    return f"{place}: the record is not laid out as expected ({error!r}). Compare it with the others."


def begin(value: Record, source: Source, place: str, key: str = "text") -> Document:
    """A record's text and id. What is left in the record passes through."""
    keys = source.text_keys(value, key)
    present = [name for name in keys if name in value]
    if not present:
        listed = ", ".join(list(value)[:12])
        raise ValueError(
            f'no text under "{keys[0]}". The keys are {listed}: name the right one with --text-field.'
        )
    for name in present:
        if not isinstance(value[name], str) and (len(keys) == 1 or value[name] is not None):
            raise ValueError(
                f'"{name}" is {dumps(value[name]).decode():.40}, not a string. Write "" for no text.'
            )
    if len(present) < len(keys):
        source.say(f'{source}: some records have no "{min(set(keys) - set(present))}". Check --text-field.')
    if source.id_field and source.id_field not in value and not source.fields_are_hints:
        raise ValueError(f'no id under "{source.id_field}". Check --id-field.')
    # Several fields also pass through, or nothing would tell where one ends.
    text = value.pop(keys[0]) if len(keys) == 1 else TEXT_JOINER.join(filter(None, map(value.get, keys)))
    id_key = source.id_field if source.id_field in value else "id"
    return source.document(text, value.pop(id_key or "id", None), place, value)


def parse(value: Record, source: Source, place: str, key: str = "entities") -> Document:
    """A record in the native layout, with its mentions under `key`."""
    document = begin(value, source, place)
    if _are_pages(value.get("page_starts"), document.text):
        document.pages = tuple(value.pop("page_starts"))
    if not isinstance(value.get(key), list | None):
        if source.annotations:
            source.report(
                f'{place}: "{key}" is not a list of mentions, each with a start, an end and a label.'
            )
        return document
    spans = value.pop(key, None)
    for span in spans if spans and source.annotations else ():
        if not isinstance(span, dict):
            span = dict(zip(("start", "end", "label"), span if isinstance(span, list) else (), strict=False))
        start, end, label, quote = map(span.get, ("start", "end", "label", "text"))
        source.annotate(document, start, end, label, quote, **entity_details(span))
    return document


def _are_pages(value: Any, text: str) -> bool:
    """Whether it lists the offsets at which pages start, and is not a field of the user's own."""
    whole_numbers = isinstance(value, list) and all(type(item) is int for item in value)
    return whole_numbers and value[:1] == [0] and value == sorted(value) and value[-1] <= len(text)


def record(document: Document) -> Record:
    """A document as the native record."""
    own: Record = {"id": document.id, "text": document.text, "entities": entity_records(document)}
    if document.pages:
        own["page_starts"] = document.pages
    return add_fields(own, document.fields)


def entity_records(document: Document) -> list[Record]:
    """A document's mentions as records, with what only the document knows: their text and their page."""
    records = []
    for entity in document.entities:
        record = entity.to_record()
        record["text"] = document.text[entity.start : entity.end]
        if document.pages and entity.page is None:
            record["page"] = document.page_at(entity.start)
        records.append(record)
    return records


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=_as_json, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # a lone surrogate or a big integer
        return json.dumps(value, separators=(",", ":"), default=_as_json).encode()


def _as_json(value: Any) -> Any:
    """A value from a table that JSON has no type for."""
    if isinstance(value, Decimal) and value.is_finite():
        if value.as_tuple().exponent == 0 and abs(value) < 2**63:
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def line(document: Document) -> bytes:
    """The native record as one line, with its line feed."""
    return dumps(record(document)) + b"\n"


def array(records: Iterable[Record]) -> Iterator[bytes]:
    """A JSON array with a record a line, which is never in memory whole."""
    yield b"["
    for index, each in enumerate(records):
        yield (b",\n" if index else b"\n") + dumps(each)
    yield b"\n]\n"


def encode(documents: Iterable[Document], report: Report, layout: str = "lines") -> Iterator[bytes]:
    return map(line, documents) if layout == "lines" else array(map(record, documents))
