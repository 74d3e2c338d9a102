"""BioC, as XML or JSON. A document's text is its passages at their offsets, with spaces between them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape, quoteattr

from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats import jsonl, xml_stream
from lexspan.formats.annotations import fitting
from lexspan.formats.annotations import offsets as counting
from lexspan.formats.jsonl import Record
from lexspan.formats.source import Source, offset

LISTS = ("passage", "sentence", "annotation", "location")
NOT_IN_XML = "\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff"
WIDEST_GAP = 1_000_000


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
    stated, begins, texts, length = [int(part.get("offset", 0)) for part in parts], [], [], 0
    for part, at in zip(parts, stated, strict=True):
        if at > length + WIDEST_GAP:
            raise ValueError(f"a passage starts at {at}, far beyond the text before it. Correct its offset.")
        begins.append(at if at >= length else length + 1)  # some tools start every passage at 0
        texts.append(" " * (begins[-1] - length) + part["text"])
        length += len(texts[-1])
    document = source.document("".join(texts), value.get("id"), place, dict(value.get("infons") or {}))
    indexes = {id(part): index for index, part in enumerate(parts)}
    claims: defaultdict[int, list[counting.Claim]] = defaultdict(list)
    for node in [*nodes, value] if source.annotations else ():
        for claim in map(_claim, node.get("annotations") or ()):
            index = indexes.get(id(node), bisect_right(stated, claim.start or 0) - 1)
            if index < 0 or claim.start is None:
                source.annotate(document, *claim)
            else:
                claims[index].append(_moved(claim, -stated[index]))
    # Offsets count characters or UTF-8 bytes, by the tool, so they are recounted within each passage.
    for index, inner in claims.items():
        for claim in counting.recounted(parts[index]["text"], inner, [len, counting.utf8, counting.utf16]):
            source.annotate(document, *_moved(claim, begins[index]))
    return document


def _moved(claim: counting.Claim, by: int) -> counting.Claim:
    return claim._replace(start=claim.start + by, end=claim.end + by)


def _claim(annotation: Record) -> counting.Claim:
    infons = {key.lower(): value for key, value in (annotation.get("infons") or {}).items()}
    places = [
        (offset(at.get("offset")), offset(at.get("length"))) for at in annotation.get("locations") or ()
    ]
    edges = [edge for start, size in places if start is not None and size for edge in (start, start + size)]
    label = infons.get("type") or infons.get("label") or "Entity"
    concept = infons.get("identifier") or infons.get("mesh") or infons.get("concept")
    start, end = min(edges, default=None), max(edges, default=None)
    return counting.Claim(
        start, end, label, annotation.get("text"), concept=concept, in_pieces=len(places) > 1
    )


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
            "infons": {"type": e.label} | ({"identifier": e.concept} if e.concept else {}),
            "locations": [{"offset": e.start, "length": e.end - e.start}],
            "text": text[e.start : e.end],
        }
        for number, e in enumerate(document.entities, 1)
    ]
    passage = {"infons": {}, "offset": 0, "text": text, "sentences": [], "annotations": annotations}
    infons = {
        key: str(value) for key, value in document.fields.items() if isinstance(value, str | int | float)
    }
    passages = [{**passage, "relations": []}]
    return {
        "id": str(document.id),
        "infons": infons,
        "passages": passages,
        "annotations": [],
        "relations": [],
    }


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
