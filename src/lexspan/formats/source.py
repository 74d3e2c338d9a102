"""What every reader is given: one input, and the checks that its records go through."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexspan.documents import LONGEST_TEXT, Document, Entity, Record, too_long
from lexspan.errors import Report, refuse, remark
from lexspan.files import StrPath
from lexspan.formats import decoding
from lexspan.formats.tables.cells import as_text

if TYPE_CHECKING:
    from lexspan.formats.earlier_outputs import EarlierOutputs

MOST_BYTES_A_CHARACTER = 4
NO_CONCEPT = (None, "", "-", "-1")


@dataclass
class Source:
    """A file, a folder or standard input ("-"), with the caller's wishes. It can be read once."""

    path: Path
    report: Report = refuse
    annotations: bool = True
    rename: Mapping[str, str] = field(default_factory=dict)
    text_fields: tuple[str, ...] = ()
    id_field: str | None = None
    fields_are_hints: bool = False
    """Whether `text_fields` and `id_field` were named for other files, and may not fit this one."""
    format: str | None = None
    encoding: str | None = None
    say: Report = remark
    """Takes what was chosen where there was a choice."""
    root: Path | None = None
    """The folder that the caller named, if the file was found in one."""
    earlier_outputs: "EarlierOutputs | None" = None
    """Knows the files in that folder which only repeat the others."""

    def inside(self, path: StrPath) -> "Source":
        """The source of something in this folder."""
        return replace(self, path=Path(path), root=self.root or self.path)

    @property
    def text_field(self) -> str | None:
        return self.text_fields[0] if self.text_fields else None

    def text_keys(self, record: Record, own_key: str = "text") -> tuple[str, ...]:
        """The keys under which to look for a record's text, where its format's own is `own_key`."""
        if not self.text_fields or (self.fields_are_hints and own_key in record):
            return (own_key,)
        return self.text_fields

    def __str__(self) -> str:
        return decoding.name_of(self.path)

    @cached_property
    def content(self) -> decoding.Content:
        return decoding.Content(self.path)

    @cached_property
    def head(self) -> str:
        """The file's beginning, roughly decoded, from which to recognise its format."""
        text = self.content.head.decode(json.detect_encoding(self.content.head), "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def chunks(self) -> Iterator[bytes]:
        """The bytes, a piece at a time."""
        return self.content.pieces()

    def whole(self, limit: int = decoding.LARGEST_RECORD) -> bytes:
        """All the bytes of a file that is one document, or a quick refusal if there are more than `limit`."""
        return decoding.joined(self.chunks(), str(self), limit)

    def text(self) -> str:
        """Every character, a UTF-8 BOM and carriage returns included, because annotations count them."""
        data = self.whole(MOST_BYTES_A_CHARACTER * LONGEST_TEXT)
        return decoding.decode(data, str(self), self.encoding, self.say, keep_bom=True)

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line's place and its text, without the line ending. One with a bad byte is reported."""
        name, encoding = str(self), self.content.encoding(self.encoding, self.say)
        lines = decoding.split_lines(decoding.text_blocks(self.chunks(), encoding, name))
        for number, line in enumerate(lines, 1):
            place = f"{name}, line {number}"
            if problem := decoding.bad_byte(line):
                self.report(f"{place}: {problem}")
            else:
                yield place, line.rstrip("\r\n")

    def document(self, text: str, id: Any, place: str, fields: Record | None = None) -> Document:
        """A document without mentions. If it has no id, `formats.read` numbers it."""
        if len(text) > LONGEST_TEXT:
            raise too_long(place)
        if not isinstance(id, (str, int)):
            id = as_text(id)
        return Document(text, None if id == "" else id, [], fields or {}, place)

    def annotate(
        self,
        document: Document,
        start: Any,
        end: Any,
        label: Any,
        quote: Any = None,
        place: str = "",
        concept: Any = None,
        in_pieces: bool = False,
        **details: Any,
    ) -> None:
        """Add an annotation to a document, or report why it cannot be right.

        `quote` is the text that it claims. One `in_pieces` is whole if only white space parts the pieces.
        """
        if not self.annotations:
            return
        first, last = offset(start), offset(end)
        if first is None or last is None or first >= last:
            problem = "needs a start and a greater end, as whole numbers"
        elif isinstance(label, bool) or not isinstance(label, str | int) or not str(label).strip():
            problem = "has no label"
        elif last > len(document.text):
            problem = f"ends beyond the text, which has {len(document.text)} characters"
        elif not agrees(found := document.text[first:last], quote):
            problem = f"says {quote!r:.80}, but the text there is {found!r:.80}"
            if in_pieces:
                problem = f"({quote!r:.80}) is discontinuous, and a mention is one stretch of text"
        else:
            concept = None if concept in NO_CONCEPT else str(concept)
            document.entities.append(
                Entity(first, last, self.label(label), found, concept=concept, **details)
            )
            return
        self.report(f"{place or document.place}: the annotation at {start}-{end} {problem}. It is left out.")

    def label(self, label: str | int) -> str:
        name = str(label).strip()
        return self.rename.get(name, name)


def offset(value: Any) -> int | None:
    """A whole number from 0 up, however the file spells it: 7, "7" or 7.0."""
    if type(value) is int and 0 <= value <= LONGEST_TEXT:
        return value
    digits = str(value).strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def agrees(found: str, quote: Any) -> bool:
    """Whether an annotation quotes the text. Line formats cannot quote white space faithfully."""
    if not quote or found == quote:
        return True
    quote = str(quote)
    same_edges = all(quote[at].isspace() for at in (0, -1) if found[at].isspace())
    return same_edges and "".join(found.split()) == "".join(quote.split())
