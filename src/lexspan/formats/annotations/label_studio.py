"""Label Studio's tasks. A row of its JSON-MIN and CSV exports is one annotation, so rows become tasks first.

It counts code points, and counted UTF-16 units in older versions. The text that a region quotes tells which.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from lexspan.documents import Document, Record, add_fields
from lexspan.errors import Report
from lexspan.formats import jsonl
from lexspan.formats.annotations import details, offsets
from lexspan.formats.jsonl import read
from lexspan.formats.source import Source, offset

__all__ = ["encode", "parse", "read", "task_of"]

STORED_FILE = re.compile(r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://).*")
WEB_ADDRESS = re.compile(r"https?://\S+")
LOOK_AHEAD = 10_000
"""The documents without mentions that the writer holds back, to learn whether they are gold."""


def task_of(rows: list[Record]) -> Record:
    """The task that some rows of a JSON-MIN or CSV export stand for. The newest annotation comes last."""
    annotations = []
    rows = sorted(rows, key=lambda row: offset(row.get("annotation_id")) or 0)
    for row in rows:
        results = [
            {"from_name": name, "value": region}
            for name in list(row)
            if (regions := _regions_in(row[name])) and row.pop(name)
            for region in regions
        ]
        if results or row.get("annotation_id") not in (None, ""):
            annotations.append({"result": results})
    return {"data": rows[-1], "annotations": annotations}


def _regions_in(cell: Any) -> list[Record]:
    if isinstance(cell, str) and cell.startswith("[{"):
        with suppress(ValueError):
            cell = json.loads(cell)
    return list(filter(_is_region, cell)) if isinstance(cell, list) else []


def _is_region(value: object) -> bool:
    return isinstance(value, dict) and "start" in value and "end" in value


def parse(value: Record, source: Source, place: str) -> Document:
    task = value if isinstance(value.get("data"), dict) else task_of([value])
    data = {"id": task.get("id"), **task["data"]}
    strings = [key for key in data if isinstance(data[key], str) and key != "id"]
    document = jsonl.begin(data, source, place, strings[0] if len(strings) == 1 else "text")
    claims = _chosen(task, document, source) if source.annotations else []
    is_unquoted = any(not claim.quote for claim in claims)
    if STORED_FILE.fullmatch(document.text) or (is_unquoted and WEB_ADDRESS.fullmatch(document.text)):
        raise ValueError(
            f"the text is not in the file, which has only its address, {document.text:.80}. Nothing is "
            "fetched: put the text in the address's place."
        )
    ways = [*offsets.RESAVED, offsets.utf16]
    offsets.annotate(document, offsets.recounted(document.text, claims, ways), source)
    return document


def _chosen(task: Record, document: Document, source: Source) -> list[offsets.Claim]:
    """The mentions of the ground truth, or of the last annotation. Predictions are for import files."""
    every = task.get("annotations", task.get("completions", task.get("predictions"))) or []
    done = [each for each in every if not each.get("was_cancelled") and not each.get("skipped")]
    if not done:
        raise ValueError(
            "the task was skipped or is not annotated yet, so it is left out. Export finished tasks."
        )
    trusted = [each for each in done if each.get("ground_truth")] or done
    versions = [list(_claims(each.get("result") or (), document.text)) for each in trusted]
    if len({frozenset((c.start, c.end, c.label) for c in claims) for claims in versions}) > 1:
        source.report(
            f"{document.place}: its annotations differ, as its annotators do not agree, and the last is "
            "taken. Mark one as the ground truth, and export as JSON."
        )
    return versions[-1]


def _claims(results: Iterable[Record], text: str) -> Iterator[offsets.Claim]:
    """Each control that was used on a span gives a result: its labels, its choices, its comment."""
    by_span: defaultdict[tuple[Any, Any], list[Record]] = defaultdict(list)
    for result in results:
        if _is_region(region := result.get("value", {})):
            if "startOffset" in region:
                raise ValueError("its regions lie in HTML or in paragraphs. Only those of <Text> are read.")
            by_span[region["start"], region["end"]].append(result)
    for (start, end), together in by_span.items():
        labelled = [result for result in together if result["value"].get("labels")]
        labelled = (
            labelled or [result for result in together if "taxonomy" in result["value"]] or together[:1]
        )
        answers = _answers(result for result in together if not result["value"].get("labels"))
        for result in labelled:
            region = result["value"]
            own = details.parsed(answers | _meta(result.get("meta") or {}))
            labels = region.get("labels") or [path[-1] for path in region.get("taxonomy", ())]
            for label in labels or [None]:
                yield offsets.Claim(start, end, label, _quote(region, text), details=own)


def _answers(results: Iterable[Record]) -> Record:
    """What was chosen or typed for one region, under each control's name."""
    answers: Record = {}
    for result in results:
        region, name = result["value"], result.get("from_name", "answer")
        choices = region.get("choices", [])
        answers |= details.flags_among(choices)
        if others := [choice for choice in choices if not details.flag_named(choice)]:
            answers[name] = others[0] if len(others) == 1 else others
        elif "taxonomy" in region:
            answers["taxonomy"] = region["taxonomy"]
        elif isinstance(region.get("text"), list):
            answers[name] = "\n".join(region["text"])
    return answers


def _meta(meta: Record) -> Record:
    """A region's details. Its "text" is the line that the editor shows: flags, or else a comment."""
    line = ", ".join(meta.get("text") or ())
    rest = {key: value for key, value in meta.items() if key != "text"}
    words = line.split(",")
    if all(map(details.flag_named, words)):
        return rest | details.flags_among(words)
    return rest | {details.NOTE: line} if line else rest


def _quote(region: Record, text: str) -> str:
    quote = region["text"] if isinstance(region.get("text"), str) else ""
    return quote if "\\n" not in quote or quote in text else quote.replace("\\n", "\n")  # the editor's escape


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    return jsonl.array(_tasks(iter(documents)))


def _tasks(documents: Iterator[Document]) -> Iterator[Record]:
    """A tagger's mentions are predictions. A document with none is what the documents around it are."""
    first: list[Document] = []
    for document in islice(documents, LOOK_AHEAD):
        first.append(document)
        if document.entities:
            break
    is_gold = bool(first) and _is_gold(first[-1])
    for document in chain(first, documents):
        if document.entities:
            is_gold = _is_gold(document)
        data = add_fields({"id": document.id, "text": document.text}, document.fields)
        yield {"data": data, "annotations" if is_gold else "predictions": [{"result": _results(document)}]}


def _is_gold(document: Document) -> bool:
    return bool(document.entities) and not any(entity.source for entity in document.entities)


def _results(document: Document) -> list[Record]:
    results = []
    for number, (e, own) in enumerate(zip(document.entities, details.of(document), strict=True), 1):
        region = {"start": e.start, "end": e.end, "text": document.text[e.start : e.end], "labels": [e.label]}
        result: Record = {"id": f"T{number}", "from_name": "label", "to_name": "text", "type": "labels"}
        result["value"] = region
        if e.score is not None:
            result["score"] = e.score
        # Unlike a <Choices> control, "meta" needs no change to a project's labelling set-up.
        flags = details.flags_of(e)
        meta = {key: value for key, value in own.items() if key not in flags}
        if flags:
            meta["text"] = [", ".join(flags)]
        if meta:
            result["meta"] = meta
        results.append(result)
    return results
