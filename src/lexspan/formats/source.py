"""What every reader is given: one input, and the checks that its records go through."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from lexspan.documents import LONGEST_TEXT, Document, Entity, too_long
from lexspan.errors import Report, remark
from lexspan.formats import decoding

NO_CONCEPT = (None, "", "-", "-1")


@dataclass
class Source:
    """A file, a folder or standard input ("-"), with the caller's wishes. It can be read once."""

    path: Path
    report: Report
    annotations: bool
    rename: Mapping[str, str]
    text_field: str | None
    id_field: str | None
    encoding: str | None = None
    say: Report = remark
    """Takes what was chosen where there was a choice."""
    root: Path | None = None
    """The folder that the caller named, if the file was found in one."""
    numbers: Iterator[int] = field(default_factory=lambda: count(1))
    """Counts the records of all the inputs, to give ids to those that have none."""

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
        return decoding.decode(self.whole(), str(self), self.encoding, self.say, keep_bom=True)

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line's place and its text, without the line ending. One with a bad byte is reported."""
        name = str(self)
        for number, line in enumerate(self.whole_lines(), 1):
            place = f"{name}, line {number}"
            if problem := decoding.bad_byte(line):
                self.report(f"{place}: {problem}")
            else:
                yield place, line.rstrip("\r\n")

    def whole_lines(self) -> Iterator[str]:
        encoding = self.content.encoding(self.encoding, self.say)
        pieces = decoding.text_pieces(self.chunks(), encoding, str(self))
        return decoding.split_lines(decoding.line_blocks(pieces, str(self)))

    def document(self, text: str, id: Any, place: str, fields: dict[str, Any] | None = None) -> Document:
        if len(text) > LONGEST_TEXT:
            raise too_long(place)
        number = next(self.numbers)
        if id is None or id == "":
            id = str(number)
        return Document(text, id if isinstance(id, (str, int)) else str(id), [], fields or {}, place)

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
    digits = str(value).strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def agrees(found: str, quote: Any) -> bool:
    """Whether an annotation quotes the text. Line formats cannot quote white space faithfully."""
    if not quote or found == quote:
        return True
    quote = str(quote)
    same_edges = all(quote[at].isspace() for at in (0, -1) if found[at].isspace())
    return same_edges and "".join(found.split()) == "".join(quote.split())
