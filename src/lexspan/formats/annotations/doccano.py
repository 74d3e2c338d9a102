"""doccano's JSON Lines.

Its editor counts UTF-16 units, while scripts that prepare its files mostly count code points. The two differ
after an emoji, and the records quote no text, so the reader goes by which of them gives whole words.

doccano keeps a record's other keys, and exports them again. The writer uses two for what spans cannot say.
"""

import json
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

from lexspan.documents import Document, Record, add_fields
from lexspan.errors import Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import details, offsets
from lexspan.formats.jsonl import read
from lexspan.formats.source import Source

__all__ = ["encode", "parse", "read"]

UNIT = "offset_unit"
"""Settles how the offsets count."""
DETAILS = "mention_details"
"""A list of [start, end, label, details]. A span that is changed in doccano loses its details."""
RESERVED = (UNIT, DETAILS, "filename", "upload_name", "example_uuid", "cls")
"""Ours, and those that doccano's importer uses for itself."""
SPAN_LISTS = ("entities", "label", "labels", "annotations")
SPAN_KEYS = ("start_offset", "end_offset", "label")


def parse(value: Record, source: Source, place: str) -> Document:
    document = jsonl.begin(value, source, place, "text" if "text" in value else "data")
    spans = value.pop(next(key for key in SPAN_LISTS if isinstance(value.get(key), list)))
    kept = {(start, end, label): own for start, end, label, own in value.pop(DETAILS, None) or ()}
    claims = [_claim(span, kept) for span in spans]
    ways = [offsets.utf16] if value.pop(UNIT, None) else [offsets.utf16, len]
    offsets.annotate(document, offsets.recounted(document.text, claims, ways), source)
    return document


def _claim(span: Any, kept: dict[tuple[Any, ...], Record]) -> offsets.Claim:
    if isinstance(span, dict):
        start, end, label = (span.pop(key, None) for key in SPAN_KEYS)
        return offsets.Claim(
            start, end, label, details=details.parsed(span | kept.get((start, end, label), {}))
        )
    start, end, label = span[:3]
    return offsets.Claim(start, end, label, details=details.parsed(kept.get((start, end, label), {})))


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    """The importer fails on a key that only some records have, or that is null, so those get "".

    The keys are known only at the end. Until then, the records wait in a private file with no name.
    """
    keys: Record = {}
    with TemporaryFile() as waiting:
        for record in map(_record, documents):
            keys.update(dict.fromkeys(record))
            waiting.write(jsonl.dumps(record) + b"\n")
        waiting.seek(0)
        for record in map(json.loads, waiting):
            yield jsonl.dumps({key: "" if record.get(key) is None else record[key] for key in keys}) + b"\n"


def _record(document: Document) -> Record:
    units = offsets.edges(document.text, offsets.utf16)
    spans = [[units[e.start], units[e.end], e.label] for e in document.entities]
    record: Record = {"id": document.id, "text": document.text, "label": spans}
    if units[-1] != len(document.text):
        record[UNIT] = "utf-16"
    if kept := [[*span, own] for span, own in zip(spans, details.of(document), strict=True) if own]:
        record[DETAILS] = kept
    return add_fields(record, document.fields, RESERVED)
