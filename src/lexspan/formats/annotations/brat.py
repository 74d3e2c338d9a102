"""brat: a .txt file for each text, and beside it an .ann file with a line for each annotation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lexspan.documents import Document
from lexspan.errors import LexspanError, Report
from lexspan.formats import text
from lexspan.formats.annotations import fitting
from lexspan.formats.annotations import offsets as counting
from lexspan.formats.source import Source

MENTION = re.compile(r"(T\S*)\s+(\S+) +(\d{1,12} +\d{1,12}(?:;\d{1,12} +\d{1,12})*)(?:\s(.*))?", re.DOTALL)
REFERENCE = re.compile(r"N\S*\s+\S+ (T\S*) ([^\t]+)")
NO_DATABASE = "concept:"
"""brat wants each id to name its database."""


def read(source: Source) -> Iterator[Document]:
    written, notes = (replace(source, path=source.path.with_suffix(suffix)) for suffix in (".txt", ".ann"))
    if not written.path.is_file():
        raise LexspanError(f"{source}: its text, {written.path.name}, is not beside it. Put it there.")
    document = text.document(written)
    lines = list(notes.lines()) if source.annotations else []
    concepts = {m[1]: m[2].removeprefix(NO_DATABASE) for _, line in lines if (m := REFERENCE.match(line))}
    claims = []
    for place, line in lines:
        if found := MENTION.fullmatch(line.lstrip()):
            edges = found[3].replace(";", " ").split()
            details = (place, concepts.get(found[1]), len(edges) > 2)
            claims.append(counting.Claim(edges[0], edges[-1], found[2], found[4], *details))
        elif line.strip() and not re.match(r"\s*([RENAM#]\S*|\*)\s", line):
            source.report(f'{place}: expected a line like "T1<tab>Drug 0 7<tab>aspirin". Correct it.')
    for claim in counting.recounted(document.text, claims, [*counting.RESAVED, counting.utf16]):
        source.annotate(document, *claim)
    yield document


def save(documents: Iterable[Document], folder: Path, report: Report) -> None:
    labels: dict[str, str] = {}
    for document, path in text.save_each(documents, folder, report):
        lines = []
        for number, e in enumerate(document.entities, 1):
            if e.label not in labels:
                labels[e.label] = label = fitting.cell(e.label).replace(" ", "_")
                if label != e.label:
                    report(f"{document.place}: brat's labels hold no spaces, so {e.label!r} becomes {label}.")
            # A line cannot quote a line break, so brat cuts a mention into pieces around it.
            quote = document.text[e.start : e.end]
            cuts = [e.start + at for gap in re.finditer(r"(?<=.)[\r\n]+(?=.)", quote) for at in gap.span()]
            edges = [e.start, *cuts, e.end]
            pieces = list(zip(edges[::2], edges[1::2], strict=True))
            offsets = ";".join(f"{start} {end}" for start, end in pieces)
            quote = " ".join(fitting.cell(document.text[start:end]) for start, end in pieces)
            lines.append(f"T{number}\t{labels[e.label]} {offsets}\t{quote}\n")
            if e.concept:
                concept = fitting.cell(e.concept if ":" in e.concept else NO_DATABASE + e.concept)
                lines.append(f"N{number}\tReference T{number} {concept}\t{fitting.cell(e.name) or quote}\n")
        path.with_suffix(".ann").write_bytes("".join(lines).encode())
    sections = ["[entities]", *sorted(labels.values()), "[relations]", "[events]", "[attributes]", ""]
    (folder / "annotation.conf").write_bytes("\n".join(sections).encode())
