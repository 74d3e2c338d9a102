"""PubTator: a title line, an abstract line, then a line for each mention."""

import re
from collections.abc import Iterable, Iterator

from lexspan.documents import LONGEST_TEXT, Document, too_long
from lexspan.errors import Report
from lexspan.formats.annotations import details, fitting
from lexspan.formats.source import Source

PASSAGE = re.compile(r"(?P<id>[^|\t]*)\|(?P<kind>[ta])\|(?P<text>.*)", re.DOTALL)
NO_CONCEPT = "-"
"""Readers strip each line, and would take one with an empty last cell for a relation."""


def read(source: Source) -> Iterator[Document]:
    document = None
    for place, line in source.lines():
        passage, cells = PASSAGE.match(line), line.split("\t")
        if passage and passage["kind"] == "t":
            if document:
                yield document
            document = source.document(passage["text"], passage["id"].strip(), place)
        elif not line.strip():
            continue
        elif not document or (passage["id"] if passage else cells[0]).strip() != document.id:
            source.report(
                f'{place}: expected "ID|t|title", or a line with the id of the title above. Correct it.'
            )
        elif passage:
            document.text += " " + passage["text"] if passage["text"] else ""
            if len(document.text) > LONGEST_TEXT:
                raise too_long(document.place)
        elif len(cells) < 4 or not cells[1][:1].isalpha():  # a relation has its type where a mention starts
            _, start, end, quote, label, concept, remarks, *_ = cells + [""] * 6
            flags = details.flags_among(remarks.split(","))
            source.annotate(document, start, end, label, quote, place, concept.strip(), **flags)
    if document:
        yield document


def encode(documents: Iterable[Document], report: Report) -> Iterator[bytes]:
    name = fitting.namer(report, "PubTator", r"\||^\s|\s$", key=None)
    for document in documents:
        id, text = name(document), fitting.holdable(document, report, "PubTator", f"\0{fitting.LINE_BREAKS}")
        gap = re.search(r"(?<=[.?!]) (?=.)", text)  # a reader puts this space back
        title, abstract = (text[: gap.start()], text[gap.end() :]) if gap else (text, "")
        lines = [f"{id}|t|{title}", f"{id}|a|{abstract}"]
        for e in document.entities:
            cells = [id, e.start, e.end, text[e.start : e.end], e.label, e.concept or NO_CONCEPT]
            if flags := details.flags_of(e):
                cells.append(",".join(flags))
            lines.append("\t".join(map(fitting.cell, cells)))
        yield ("\n".join(lines) + "\n\n").encode()
