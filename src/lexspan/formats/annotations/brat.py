"""brat: a .txt file for each text, and beside it an .ann file with a line for each annotation."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from lexspan.documents import Document, Entity, Record
from lexspan.errors import LexspanError, Report
from lexspan.formats import text
from lexspan.formats.annotations import details, fitting, offsets
from lexspan.formats.source import Source

PIECE = r"\d{1,12} +\d{1,12}"
MENTION = re.compile(
    rf"(?P<id>T\S*)\s+(?P<label>\S+) +(?P<edges>{PIECE}(?:;{PIECE})*)(?:\s(?P<quote>.*))?",
    re.DOTALL,
)
REFERENCE = re.compile(r"N\S*\s+\S+ (?P<of>T\S*) (?P<concept>[^\t]+)\t?(?P<name>.*)")
ATTRIBUTE = re.compile(r"[AM]\S*\s+(?P<key>\S+) (?P<of>[TE]\S*)(?: (?P<value>\S.*))?")
NOTE = re.compile(r"#\S*\s+AnnotatorNotes (?P<of>T\S*)\t(?P<note>.*)")
EVENT = re.compile(r"(?P<id>E\S*)\s+\S+:(?P<trigger>T\S*)")
OTHER_LINE = re.compile(r"([RENAM#]\S*|\*)\s")

NO_DATABASE = "concept:"
"""brat wants each id to name its database."""
NAME = re.compile(r"[A-Za-z0-9_-]+")
"""All that brat takes as a label, or as an attribute's name or value."""
TRUE_LABEL = re.compile(
    r'^# lexspan reads (\S+) as ("(?:[^"\\\n]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")', re.MULTILINE
)
"""A comment in visual.conf, which gives back a label that brat cannot store."""
UNQUOTABLE = re.compile(f"[\t{fitting.LINE_BREAKS}]+")


def read(source: Source) -> Iterator[Document]:
    written, notes = (replace(source, path=source.path.with_suffix(suffix)) for suffix in (".txt", ".ann"))
    if not written.path.is_file():
        raise LexspanError(f"{source}: its text, {written.path.name}, is not beside it. Put it there.")
    document = text.document(written)
    if source.annotations:
        claims = list(_claims(notes))
        ways = [*offsets.RESAVED, offsets.utf16]
        offsets.annotate(document, offsets.recounted(document.text, claims, ways), source)
    yield document


def _claims(source: Source) -> Iterator[offsets.Claim]:
    lines = [(place, line.lstrip()) for place, line in source.lines() if line.strip()]
    attributes, labels = _attributes([line for _, line in lines]), _true_labels(source)
    for place, line in lines:
        if mention := MENTION.fullmatch(line):
            edges, quote = mention["edges"].replace(";", " ").split(), mention["quote"]
            own = attributes[mention["id"]]
            if own.get("name") == quote and own.get("concept") != "-":  # it stood in for the concept's name
                own.pop("name", None)
            label = labels.get(mention["label"], mention["label"])
            yield offsets.Claim(edges[0], edges[-1], label, quote, place, details.parsed(own), len(edges) > 2)
        elif not OTHER_LINE.match(line):
            source.report(f'{place}: expected a line like "T1<tab>Drug 0 7<tab>aspirin". Correct it.')


def _attributes(lines: list[str]) -> defaultdict[str, Record]:
    """What other lines say of each mention, by its id. An event's attributes are those of its trigger."""
    triggers = {event["id"]: event["trigger"] for event in map(EVENT.match, lines) if event}
    attributes: defaultdict[str, Record] = defaultdict(dict)
    for line in lines:
        if found := REFERENCE.match(line):
            attributes[found["of"]]["concept"] = found["concept"].removeprefix(NO_DATABASE)
            attributes[found["of"]]["name"] = found["name"] or None
        elif found := ATTRIBUTE.match(line):
            value = found["value"].strip() if found["value"] else True
            attributes[triggers.get(found["of"], found["of"])][found["key"]] = value
        elif found := NOTE.match(line):
            attributes[found["of"]][details.NOTE] = found["note"]
    return attributes


def _true_labels(source: Source) -> dict[str, str]:
    """As in brat, the nearest visual.conf in the file's folder or above it applies."""
    for folder in source.path.absolute().parents:
        if (path := folder / "visual.conf").is_file():
            comments = TRUE_LABEL.findall(path.read_text("utf-8", "replace"))
            return {stored: json.loads(label, strict=False) for stored, label in comments}
    return {}


class Configuration:
    """The labels and attributes that were written, which brat wants declared."""

    def __init__(self) -> None:
        self.stored_labels: dict[str, str] = {}
        self.values: defaultdict[str, set[str]] = defaultdict(set)

    def stored(self, label: str) -> str:
        """The name under which brat stores a label."""
        if label not in self.stored_labels:
            unaccented = "".join(
                c for c in unicodedata.normalize("NFKD", label) if not unicodedata.combining(c)
            )
            name = base = "_".join(NAME.findall(unaccented)) or "Label"
            number = 1
            while name in self.stored_labels.values():
                number += 1
                name = f"{base}_{number}"
            self.stored_labels[label] = name
        return self.stored_labels[label]

    def save(self, folder: Path) -> None:
        attributes = [
            f"{key}\tArg:<ENTITY>" + (f", Value:{'|'.join(sorted(values))}" if values else "")
            for key, values in self.values.items()
        ]
        labels = sorted(self.stored_labels.values())
        _save(
            folder / "annotation.conf",
            ["[entities]", *labels, "[relations]", "[events]", "[attributes]", *attributes],
        )
        shown = []
        for label, stored in self.stored_labels.items():
            if label != stored:
                shown += [
                    f"# lexspan reads {stored} as {json.dumps(label)}",
                    f"{stored} | {fitting.cell(label)}",
                ]
        _save(folder / "visual.conf", ["[labels]", *shown, "[drawing]"])


def save(documents: Iterable[Document], folder: Path, report: Report) -> None:
    configuration = Configuration()
    for document, path in text.save_each(documents, folder, report):
        _save(path.with_suffix(".ann"), _lines(document, configuration))
    configuration.save(folder)


def _save(path: Path, lines: Iterable[str]) -> None:
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())


def _lines(document: Document, configuration: Configuration) -> Iterator[str]:
    attribute_number = 0
    for number, (entity, own) in enumerate(zip(document.entities, details.of(document), strict=True), 1):
        pieces = _pieces(document.text, entity)
        edges = ";".join(f"{start} {end}" for start, end in pieces)
        quote = " ".join(fitting.cell(document.text[start:end]) for start, end in pieces)
        yield f"T{number}\t{configuration.stored(entity.label)} {edges}\t{quote}"
        if "concept" in own or "name" in own:
            concept, name = fitting.cell(own.pop("concept", "-")), fitting.cell(own.pop("name", quote))
            reference = concept if ":" in concept else NO_DATABASE + concept
            yield f"N{number}\tReference T{number} {reference}\t{name}"
        if note := own.pop(details.NOTE, None):
            yield f"#{number}\tAnnotatorNotes T{number}\t{fitting.cell(note)}"
        for key, value in own.items():
            values = [] if value is True else [details.as_text(value)]
            if value is not False and all(map(NAME.fullmatch, [key, *values])):
                attribute_number += 1
                configuration.values[key].update(values)
                yield " ".join([f"A{attribute_number}\t{key}", f"T{number}", *values])


def _pieces(text: str, entity: Entity) -> list[tuple[int, int]]:
    """A mention's line must quote it exactly, so it is cut around what a line cannot hold."""
    cuts = [at for gap in UNQUOTABLE.finditer(text, entity.start, entity.end) for at in gap.span()]
    edges = [entity.start, *cuts, entity.end]
    return list(zip(edges[::2], edges[1::2], strict=True))
