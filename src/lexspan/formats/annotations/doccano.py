"""doccano's JSON Lines.

Its editor counts UTF-16 units, while scripts that prepare its files mostly count code points. The two differ
after an emoji, and the records quote no text, so the reader goes by which of them gives whole words.
"""

from collections.abc import Iterable, Iterator

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import offsets
from lexspan.formats.jsonl import Record, read
from lexspan.formats.source import Source

__all__ = ["encode", "parse", "read"]

UNIT = "offset_unit"
"""The key with which the writer settles the question. doccano keeps it, and exports it again."""


def parse(value: Record, source: Source, place: str) -> Document:
    document = jsonl.begin(value, source, place, "text" if "text" in value else "data")
    key = next(
        key for key in ("entities", "label", "labels", "annotations") if isinstance(value.get(key), list)
    )
    claims = [
        offsets.Claim(
            *(map(span.get, ("start_offset", "end_offset", "label")) if "label" in span else span[:3])
        )
        for span in value.pop(key)
    ]
    widths = [offsets.utf16] if value.pop(UNIT, None) else [offsets.utf16, len]
    for claim in offsets.recounted(document.text, claims, widths):
        source.annotate(document, *claim)
    return document


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    for document in documents:
        units = offsets.edges(document.text, offsets.utf16)
        spans = [[units[e.start], units[e.end], e.label] for e in document.entities]
        own: Record = {"id": document.id, "text": document.text, "label": spans}
        if units[-1] != len(document.text):
            own[UNIT] = "utf-16"
        yield jsonl.dumps(jsonl.with_fields(own, document)) + b"\n"
