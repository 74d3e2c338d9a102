"""Prodigy's records: a text, its tokens, and spans over both."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import tags
from lexspan.formats.jsonl import Record, read
from lexspan.formats.source import Source

__all__ = ["encode", "parse", "read"]


def parse(value: Record, source: Source, place: str) -> Document:
    value["spans"] = [span for span in value.get("spans") or () if "reject" not in _answer(span)]
    document = jsonl.parse(value, source, place, "spans")
    if source.annotations and _answer(value) in ("reject", "ignore"):
        raise ValueError(
            f'its answer is "{value["answer"]}", so it is left out. Export accepted records only.'
        )
    return document


def _answer(item: object) -> str:
    return str(item.get("answer")) if isinstance(item, dict) else ""


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    for document in documents:
        text, pieces = document.text, tags.with_spaces(document)
        starts = [start for start, _, _ in pieces]
        tokens = [
            {"text": text[start:end], "start": start, "end": end, "id": index, "ws": space}
            for index, (start, end, space) in enumerate(pieces)
        ]
        spans = [
            {key: value for key, value in span.items() if value is not None}
            | {
                "token_start": bisect_left(starts, span["start"]),
                "token_end": bisect_left(starts, span["end"]) - 1,
            }
            for span in jsonl.record(document)["entities"]
        ]
        rest = replace(document, fields={k: v for k, v in document.fields.items() if k != "tokens"})
        own = {"id": document.id, "text": text, "tokens": tokens, "spans": spans}
        yield jsonl.dumps(jsonl.with_fields(own, rest)) + b"\n"
