"""BioC, as XML or JSON. A document's text is its passages at their offsets, with spaces between them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from lexspan.documents import Document, Record, add_fields
from lexspan.errors import Report
from lexspan.formats import jsonl, xml_stream
from lexspan.formats.annotations import details, fitting, offsets, tags
from lexspan.formats.source import Source, offset

LISTS = ("passage", "sentence", "annotation", "location")
NOT_IN_XML = "\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
WIDEST_GAP = 1_000_000
"""Between passages, in characters. A wider one is a wrong offset, and would be filled with spaces."""
LABEL_KEYS, CONCEPT_KEYS = ("type", "label"), ("identifier", "mesh", "concept")


def read(source: Source) -> Iterator[Document]:
    if not source.head.lstrip().startswith("<"):
        return jsonl.read(source)
    elements = (element for element in xml_stream.children(source) if element.tag == "document")
    records = ((f"{source}, document {n}", {"passages": [], **_record(e)}) for n, e in enumerate(elements, 1))
    return jsonl.documents(records, source)


def _record(element: Element, depth: int = 4) -> Record:
    """An XML element as BioC's JSON has it."""
    record: Record = {"infons": {}, **element.attrib}
    for child in element if depth else ():
        if child.tag == "infon":
            record["infons"][child.get("key", "")] = child.text or ""
        elif child.tag in LISTS:
            record.setdefault(f"{child.tag}s", []).append(_record(child, depth - 1))
        else:
            record[child.tag] = "".join(child.itertext())
    return record


def parse(value: Record, source: Source, place: str) -> Document:
    nodes = [node for passage in value["passages"] for node in (passage, *(passage.get("sentences") or ()))]
    parts = [node for node in nodes if node.get("text")]
    stated_starts = [int(part.get("offset", 0)) for part in parts]
    text, true_starts = _laid_out([part["text"] for part in parts], stated_starts)
    document = source.document(text, value.get("id"), place, dict(value.get("infons") or {}))
    if not source.annotations:
        return document
    index_of = {id(part): index for index, part in enumerate(parts)}
    within_part: defaultdict[int, list[offsets.Claim]] = defaultdict(list)
    for node in [*nodes, value]:
        for claim in map(_claim, node.get("annotations") or ()):
            index = index_of.get(id(node), bisect_right(stated_starts, claim.start or 0) - 1)
            if index < 0 or claim.start is None:
                offsets.annotate(document, [claim], source)
            else:
                within_part[index].append(claim.moved(-stated_starts[index]))
    # Offsets count characters or UTF-8 bytes, by the tool, so they are recounted within each passage.
    for index, claims in within_part.items():
        recounted = offsets.recounted(parts[index]["text"], claims, [len, offsets.utf8, offsets.utf16])
        offsets.annotate(document, (claim.moved(true_starts[index]) for claim in recounted), source)
    return document


def _laid_out(texts: list[str], stated_starts: list[int]) -> tuple[str, list[int]]:
    """The passages as one text, and where each starts in it."""
    pieces, starts, length = [], [], 0
    for text, stated in zip(texts, stated_starts, strict=True):
        if stated > length + WIDEST_GAP:
            raise ValueError(
                f"a passage starts at {stated}, far beyond the text before it. Correct its offset."
            )
        start = stated if stated >= length else length + 1  # some tools start every passage at 0
        pieces += [" " * (start - length), text]
        starts.append(start)
        length = start + len(text)
    return "".join(pieces), starts


def _claim(annotation: Record) -> offsets.Claim:
    infons = dict(annotation.get("infons") or {})
    label, concept = _take(infons, LABEL_KEYS) or tags.NO_LABEL, _take(infons, CONCEPT_KEYS)
    locations, edges = annotation.get("locations") or (), []
    for location in locations:
        start, length = offset(location.get("offset")), offset(location.get("length"))
        if start is not None and length:
            edges += [start, start + length]
    span = min(edges, default=None), max(edges, default=None)
    own = details.parsed(infons) | {"concept": concept}
    return offsets.Claim(*span, label, annotation.get("text"), details=own, in_pieces=len(locations) > 1)


def _take(infons: Record, names: tuple[str, ...]) -> Any:
    """Remove and give the first infon that has one of the names, in any case."""
    keys = (key for name in names for key in infons if key.lower() == name and infons[key])
    return infons.pop(next(keys, ""), None)


def encode(documents: Iterable[Document], report: Report, kind: str) -> Iterator[bytes]:
    if kind == "json":
        yield b'{"source":"lexspan","date":"","key":"","infons":{},"documents":'
        yield from jsonl.array(_written(document, document.text) for document in documents)
        yield b"}\n"
        return
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
    yield b"<collection><source>lexspan</source><date></date><key></key>\n"
    for document in documents:
        xml = _xml("document", _written(document, fitting.holdable(document, report, "XML", NOT_IN_XML)))
        yield fitting.holdable(Document(xml, place=document.place), report, "XML", NOT_IN_XML).encode()
    yield b"</collection>\n"


def _written(document: Document, text: str) -> Record:
    """The keys come in the order that BioC's DTD asks of the elements."""
    annotations = [
        {
            "id": str(number),
            "infons": _infons(e.label, own),
            "locations": [{"offset": e.start, "length": e.end - e.start}],
            "text": text[e.start : e.end],
        }
        for number, (e, own) in enumerate(zip(document.entities, details.of(document), strict=True), 1)
    ]
    passage = {"infons": {}, "offset": 0, "text": text, "sentences": [], "annotations": annotations}
    infons = {key: details.as_text(value) for key, value in document.fields.items() if value is not None}
    passages = [{**passage, "relations": []}]
    return {
        "id": str(document.id),
        "infons": infons,
        "passages": passages,
        "annotations": [],
        "relations": [],
    }


def _infons(label: str, own: Record) -> Record:
    infons = {"type": label}
    if "concept" in own:
        infons["identifier"] = own.pop("concept")
    return add_fields(infons, {key: details.as_text(value) for key, value in own.items()}, CONCEPT_KEYS[:1])


def _xml(tag: str, value: Any) -> str:
    if tag == "infons":
        return "".join(f"<infon key={quoteattr(key)}>{escape(text)}</infon>" for key, text in value.items())
    if isinstance(value, list):
        return "".join(_xml(tag[:-1], item) for item in value)
    if not isinstance(value, dict):  # a parser turns a bare carriage return into a line feed
        return f"<{tag}>{escape(str(value), {chr(13): '&#13;'})}</{tag}>"
    named = {"annotation": ("id",), "location": ("offset", "length")}.get(tag, ())
    attributes = "".join(f' {key}="{value[key]}"' for key in named)
    inside = "".join(_xml(key, item) for key, item in value.items() if key not in named)
    return f"<{tag}{attributes}>{inside}</{tag}>" + "\n" * (tag != "location")
