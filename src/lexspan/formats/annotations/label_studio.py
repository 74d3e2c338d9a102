"""Label Studio's tasks, as its JSON and JSON-MIN exports have them.

It counts code points, and counted UTF-16 units in older versions. The text that a region quotes tells which.
"""

from collections.abc import Iterable, Iterator

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import offsets
from lexspan.formats.jsonl import Record, read
from lexspan.formats.source import Source

__all__ = ["encode", "parse", "read"]


def parse(value: Record, source: Source, place: str) -> Document:
    full = isinstance(value.get("data"), dict)
    data = {"id": value.get("id"), **value["data"]} if full else value
    strings = [key for key in data if isinstance(data[key], str) and key != "id"]
    document = jsonl.begin(data, source, place, strings[0] if len(strings) == 1 else "text")
    if full:
        regions = _chosen(value, source, place) if source.annotations else []
    else:
        keys = [key for key in data if isinstance(data[key], list) and any(map(_is_region, data[key]))]
        regions = [region for key in keys for region in data.pop(key)]
    claims = [
        offsets.Claim(region.get("start"), region.get("end"), label, _quote(region, document.text))
        for region in regions
        for label in region.get("labels") or [None]
    ]
    for claim in offsets.recounted(document.text, claims, [*offsets.RESAVED, offsets.utf16]):
        source.annotate(document, *claim)
    return document


def _is_region(value: object) -> bool:
    return isinstance(value, dict) and "labels" in value and "start" in value


def _quote(region: Record, text: str) -> str:
    quote = region.get("text") or ""
    return quote if "\\n" not in quote or quote in text else quote.replace("\\n", "\n")  # the editor's escape


def _chosen(task: Record, source: Source, place: str) -> list[Record]:
    """The regions of the ground truth, or of the last annotation. Predictions are for import files."""
    every = task.get("annotations", task.get("completions", task.get("predictions", [{}]))) or []
    done = [each for each in every if not each.get("was_cancelled") and not each.get("skipped")]
    if not done:
        raise ValueError(
            "the task was skipped or is not annotated yet, so it is left out. Export finished tasks."
        )
    versions = [
        [result["value"] for result in each.get("result", ()) if _is_region(result.get("value"))]
        for each in [each for each in done if each.get("ground_truth")] or done
    ]
    if (
        len({frozenset(str((r["start"], r["end"], r["labels"])) for r in regions) for regions in versions})
        > 1
    ):
        source.report(
            f"{place}: its annotations differ, and the last is taken. Mark one as the ground truth."
        )
    return versions[-1]


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    return jsonl.array(map(_task, documents))


def _task(document: Document) -> Record:
    text, results = document.text, []
    for number, e in enumerate(document.entities, 1):
        region = {"start": e.start, "end": e.end, "text": text[e.start : e.end], "labels": [e.label]}
        result = {
            "id": f"T{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": region,
        }
        results.append(result if e.score is None else {**result, "score": e.score})
    annotated = document.entities and not any(e.source for e in document.entities)
    data = jsonl.with_fields({"id": document.id, "text": text}, document)
    return {"data": data, "annotations" if annotated else "predictions": [{"result": results}]}
