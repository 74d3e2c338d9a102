"""JSON Lines, the native format, and the way in for every other kind of JSON record."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import orjson

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report
from lexspan.formats.source import Source

Record = dict[str, Any]
DETAILS = {"score": (int, float), "source": str, "concept": str, "name": str, "guessed": bool}


def read(source: Source) -> Iterator[Document]:
    for place, value in _values(source):
        yield from parse(value, source, place)


def _values(source: Source) -> Iterator[tuple[str, Any]]:
    # The standard parser keeps big integers and lone surrogates, which orjson rounds and refuses.
    lines = source.lines()
    for place, text in lines:
        if not text.strip():
            continue
        try:
            yield place, json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            source.report(f"{place}: not valid JSON ({getattr(error, 'msg', error)}). Correct the line.")


def parse(value: Any, source: Source, place: str) -> Iterator[Document]:
    key = source.text_field or "text"
    if not isinstance(value, dict) or not isinstance(value.get(key), str):
        source.report(f'{place}: no "{key}" that is a string. Name the key with --text-field.')
        return
    spans = value.pop("entities" if "entities" in value else "spans", None) or []
    document = source.document(value.pop(key), value.pop(source.id_field or "id", None), place, value)
    for span in spans:
        details = {name: span[name] for name, kind in DETAILS.items() if isinstance(span.get(name), kind)}
        source.annotate(
            document, span.get("start"), span.get("end"), span.get("label"), span.get("text"), **details
        )
    yield document


def record(document: Document) -> Record:
    """A document as the native record."""
    text, entities = document.text, []
    for e in document.entities:
        entity = {
            "start": e.start,
            "end": e.end,
            "label": e.label,
            "text": text[e.start : e.end],
            "score": e.score,
            "source": e.source,
            "concept": e.concept,
        }
        if e.name is not None:
            entity["name"] = e.name
        if e.guessed:
            entity["guessed"] = True
        entities.append(entity)
    return with_fields({"id": document.id, "text": text, "entities": entities}, document)


def with_fields(own: Record, document: Document) -> Record:
    """Add the fields that pass through. One whose name the record needs gets "input_" before it."""
    for key, value in document.fields.items():
        while key in own:
            key = f"input_{key}"
        own[key] = value
    return own


def dumps(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:  # a lone surrogate or a big integer
        return json.dumps(value, separators=(",", ":"), default=str).encode()


def line(document: Document) -> bytes:
    """The native record as one line, with its line feed."""
    return dumps(record(document)) + b"\n"


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    return map(line, documents)
