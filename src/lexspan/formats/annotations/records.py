"""JSON records and table rows from annotation tools: whose they are, and which of them share a document."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby
from typing import Any

from lexspan.documents import Record
from lexspan.formats.source import Source

Placed = tuple[str, Any]
"""Where a record was read, and the record, which may be any JSON value."""

ANNOTATED = {"entities", "spans", "answer", "label", "labels", "annotations", "annotation_id", "tokens"}
"""A record with a text and none of these keys is no tool's."""


def tool_of(value: Record, has_text: bool) -> str | None:
    """The format whose `parse` reads a record. None for the native one."""
    match value:
        case {"entities": [{"start_offset": _}, *_]}:
            return "doccano"
        case _ if has_text and ("entities" in value or ANNOTATED.isdisjoint(value)):
            return None
        case {"passages": list()} if not has_text:
            return "bioc-json"
        case {"data": dict()} if not has_text:
            return "label-studio"
        case {"spans": [dict(), *_]} if has_text:
            return "prodigy"
        case {"tokens": [str(), *_]} | {"words": [str(), *_]}:
            return "huggingface"
        case {"spans": list()} | {"answer": _, "_input_hash": _} if has_text:
            return "prodigy"
        case {"tokens": []} | {"words": []}:
            return "huggingface"
        case {"label": [] | [list(), *_]} | {"labels": [list(), *_]}:
            return "doccano"
        case {"annotations": [{"start_offset": _}, *_]}:
            return "doccano"
        case {"annotation_id": _} | {"label": [{"labels": _} | {"taxonomy": _}, *_]}:
            return "label-studio"
    return None


def repeats_documents(source: Source, first_keys: Collection[str] = ()) -> str | None:
    """The tool whose export this is, if it may have several records for one document."""

    def has(key: str) -> bool:
        return key in first_keys or f'"{key}":' in source.head

    if "entities" in first_keys or "data" in first_keys:  # the keys below have only passed through
        return None
    if has("annotation_id") and has("annotator"):
        return "label-studio"
    return "prodigy" if has("_input_hash") and has("answer") else None


def gathered(records: Iterable[Placed], source: Source) -> Iterator[Placed]:
    """A whole file's records, with those that annotate the same document made into one."""
    records = iter(records)
    if not (first := next(records, None)):
        return records
    _, record = first
    tool = repeats_documents(source, record if isinstance(record, dict) else ())
    records = chain([first], records)
    if tool == "label-studio":
        return _label_studio_tasks(records)
    return _prodigy_texts(records, source) if tool == "prodigy" else records


def _label_studio_tasks(rows: Iterable[Placed]) -> Iterator[Placed]:
    """An export has a row for each annotation, or one for a task that has none. A task's rows adjoin."""
    from lexspan.formats.annotations import label_studio

    def task(placed: Placed) -> object:
        row = placed[1]
        is_row = isinstance(row, dict) and tool_of(row, has_text=True) in (None, "label-studio")
        return (row.get("id") or object()) if is_row and "entities" not in row else None

    for id, group in groupby(rows, key=task):
        if id is None:
            yield from group
        else:
            places, together = zip(*group, strict=True)
            yield places[0], label_studio.task_of(list(together))


def _prodigy_texts(records: Iterable[Placed], source: Source) -> Iterator[Placed]:
    """The answers for a text may lie anywhere in the file, so it is read whole."""
    from lexspan.formats.annotations import prodigy

    texts: dict[object, list[Placed]] = {}
    for place, record in records:
        match record:
            case {"answer": str(), "text": str(text), "spans": list(spans)} if _all_objects(spans):
                key: object = (text, str(record.get("id")))
            case _:
                key = object()
        texts.setdefault(key, []).append((place, record))
    partial = 0
    for answers in texts.values():
        (place, record), together = answers[0], [record for _, record in answers]
        partial += all(isinstance(each, dict) and prodigy.is_binary(each) for each in together)
        yield place, prodigy.merged(together, place, source) if len(together) > 1 else record
    if partial and source.annotations:
        source.say(
            f"{source}: the annotations of {partial:,} of its texts are partial, being only yes-or-no "
            "answers. Training and scoring treat a name that nobody was asked about as ordinary text."
        )


def _all_objects(values: list[Any]) -> bool:
    return all(isinstance(value, dict) for value in values)
