"""Prodigy's records: a text, its tokens, and spans over both. One text may have a record for each answer."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from lexspan.documents import Document, Record, add_fields
from lexspan.errors import Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import tags
from lexspan.formats.jsonl import read
from lexspan.formats.source import Source

__all__ = ["encode", "is_binary", "merged", "parse", "read"]

REFUSALS = ("reject", "ignore")
OWN_SPAN_KEYS = ("token_start", "token_end", "answer")


def is_binary(record: Record) -> bool:
    """Whether it answers yes or no for some spans, and so says nothing of the rest of its text."""
    return record.get("_view_id") == "ner"


def merged(records: list[Record], place: str, source: Source) -> Record:
    """The answers for one text, as one record.

    A text is often annotated once for each label. Where two whole annotations use one label, the later holds.
    """
    accepted = [record for record in records if record["answer"] not in REFUSALS]
    spans: dict[tuple[str, ...], Record] = {}
    for record in sorted(accepted, key=is_binary):
        new = {_identity(span): span for span in _accepted_spans(record)}
        if not is_binary(record):
            shared = {label for *_, label in new} & {label for *_, label in spans}
            disputed = {(*edges, label) for *edges, label in spans.keys() ^ new.keys() if label in shared}
            if disputed and source.annotations:
                source.report(f"{place}: its text is annotated again, differently, and the last is taken.")
            spans = {identity: span for identity, span in spans.items() if identity not in disputed}
        spans |= new
    return {**(accepted or records)[-1], "spans": list(spans.values())}


def _identity(span: Record) -> tuple[str, ...]:
    return tuple(str(span.get(key)) for key in ("start", "end", "label"))


def _accepted_spans(record: Record) -> list[Record]:
    spans = record.get("spans") or ()
    return [span for span in spans if not isinstance(span, dict) or span.get("answer") != "reject"]


def parse(value: Record, source: Source, place: str) -> Document:
    answer = value.get("answer")
    value["spans"] = _accepted_spans(value)
    for span in (span for span in value["spans"] if isinstance(span, dict)):
        for key in OWN_SPAN_KEYS:
            span.pop(key, None)
        if answer == "accept" and "source" in span:  # a person has made it an annotation
            span["suggested_by"] = span.pop("source")
    document = jsonl.parse(value, source, place, "spans")
    if source.annotations and answer in REFUSALS:
        raise ValueError(f'its answer is "{answer}", so it is left out. Export accepted records only.')
    return document


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    for document in documents:
        text, pieces = document.text, tags.with_spaces(document)
        starts = [start for start, _, _ in pieces]
        tokens = [
            {"text": text[start:end], "start": start, "end": end, "id": index, "ws": space}
            for index, (start, end, space) in enumerate(pieces)
        ]
        spans = []
        for entity in jsonl.entity_records(document):
            span = {key: value for key, value in entity.items() if value is not None}
            span["token_start"] = bisect_left(starts, span["start"])
            span["token_end"] = bisect_left(starts, span["end"]) - 1
            spans.append(span)
        fields = {key: value for key, value in document.fields.items() if key != "tokens"}
        record = {"id": document.id, "text": text, "tokens": tokens, "spans": spans}
        yield jsonl.dumps(add_fields(record, fields)) + b"\n"
