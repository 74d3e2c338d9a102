"""JSON Lines, the native format, and the way in for every other kind of JSON record."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from lexspan.documents import Document, Record, add_fields, entity_details
from lexspan.errors import LexspanError, Report
from lexspan.formats import registry
from lexspan.formats.source import Source

ANNOTATED = {"entities", "spans", "answer", "label", "labels", "annotations", "annotation_id", "tokens"}
# The standard parser keeps big integers and lone surrogates, which orjson rounds and refuses.
DECODER = json.JSONDecoder(strict=False)
SPACE = re.compile(r"\s*")


def read(source: Source) -> Iterator[Document]:
    head = source.head.lstrip()
    whole = re.match(r"\[|\{\s*\n|\{.*[\[{,] *\n[ \t\"\]]", head) or re.match(r"\{.*\[\s*\n\{", head)
    return documents(_whole(source) if whole else _lines(source), source)


def _lines(source: Source) -> Iterator[tuple[str, Any]]:
    for place, text in source.lines():
        if text := text.removeprefix("\ufeff").strip():  # each of several joined files may have a BOM
            try:
                value, end = DECODER.raw_decode(text)
                if end < len(text):
                    raise ValueError("more than one value")
            except (ValueError, RecursionError) as error:
                value = ValueError(f"not valid JSON ({getattr(error, 'msg', error)}). Correct the line.")
            if isinstance(value, dict) and "text" in value:
                yield place, value
            else:
                yield from _unpacked(place, value)


def _whole(source: Source) -> Iterator[tuple[str, Any]]:
    """The values of a file in which they span lines. There may be several, as jq writes them."""
    text, at = source.text().removeprefix("\ufeff"), 0
    while (gap := SPACE.match(text, at)) and gap.end() < len(text):
        try:
            value, at = DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            raise LexspanError(
                f"{source}: not valid JSON ({error}). Correct it, or export it again."
            ) from error
        yield from _unpacked(str(source), value)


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


def documents(records: Iterable[tuple[str, Any]], source: Source) -> Iterator[Document]:
    """Read records, each in the way of the tool whose keys it has. A bad one raises `ValueError`."""
    good = bad = False
    key, id_key = source.text_field or "text", source.id_field or "id"
    for place, value in records:
        bare = isinstance(value, dict) and isinstance(value.get(key), str) and ANNOTATED.isdisjoint(value)
        if bare and (id_key in value or not source.id_field):  # the bulk of large runs takes the short way
            good = True
            yield source.document(value.pop(key), value.pop(id_key, None), place, value)
            continue
        try:
            if not isinstance(value, dict):
                raise (
                    value
                    if isinstance(value, ValueError)
                    else ValueError('not an object like {"text": "…"}.')
                )
            tool = _tool(value, source)
            document = (registry.FORMATS[tool].load().parse if tool else parse)(value, source, place)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            odd = f"the record is not laid out as expected ({error!r}). Compare it with the others."
            source.report(f"{place}: {error if isinstance(error, ValueError) else odd}")
            bad = True
        else:
            good = True
            yield document
    if bad and not good:
        raise LexspanError(f"{source}: none of its records can be read.")


def _tool(value: Record, source: Source) -> str | None:
    has_text = (source.text_field or "text") in value
    match value:
        case {"entities": [{"start_offset": _}, *_]}:
            return "doccano"
        case _ if has_text and ("entities" in value or ANNOTATED.isdisjoint(value)):
            return None
        case {"passages": list()} if not has_text:
            return "bioc-json"
        case {"data": dict()} if not has_text:
            return "label-studio"
        case {"annotation_id": _} | {"label": [{"labels": _}, *_]}:
            return "label-studio"
        case {"spans": list()} | {"answer": _, "_input_hash": _}:
            return "prodigy"
        case {"tokens": [str(), *_] | []} | {"words": list()}:
            return "huggingface"
        case (
            {"label": [] | [list(), *_]}
            | {"labels": [list(), *_]}
            | {"annotations": [{"start_offset": _}, *_]}
        ):
            return "doccano"
    return None


def begin(value: Record, source: Source, place: str, key: str = "text") -> Document:
    """A record's text and id. What is left in the record passes through."""
    key = source.text_field or key
    if key in value and not isinstance(value[key], str):
        raise ValueError(f'"{key}" is {dumps(value[key]).decode():.40}, not a string. Write "" for no text.')
    if key not in value:
        keys = ", ".join(list(value)[:12])
        raise ValueError(f'no text under "{key}". The keys are {keys}: name the right one with --text-field.')
    if source.id_field and source.id_field not in value:
        raise ValueError(f'no id under "{source.id_field}". Check --id-field.')
    return source.document(value.pop(key), value.pop(source.id_field or "id", None), place, value)


def parse(value: Record, source: Source, place: str, key: str = "entities") -> Document:
    document = begin(value, source, place)
    if isinstance(value.get(key), list | None):
        for span in value.pop(key, None) or ():
            if not isinstance(span, dict):
                span = dict(
                    zip(("start", "end", "label"), span if isinstance(span, list) else (), strict=False)
                )
            details = entity_details(span)
            start, end, label, quote = map(span.get, ("start", "end", "label", "text"))
            source.annotate(document, start, end, label, quote, **details)
    elif source.annotations:
        source.report(f'{place}: "{key}" is not a list of mentions, each with a start, an end and a label.')
    return document


def record(document: Document) -> Record:
    """A document as the native record."""
    own: Record = {"id": document.id, "text": document.text, "entities": entity_records(document)}
    if document.pages:
        own["pages"] = document.pages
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


def with_fields(own: Record, document: Document) -> Record:
    return add_fields(own, document.fields)


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # a lone surrogate or a big integer
        return json.dumps(value, separators=(",", ":"), default=str).encode()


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
