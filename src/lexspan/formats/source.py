"""What every reader is given: one input, and the checks that its records go through."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any

from lexspan.documents import Document, Entity
from lexspan.errors import LexspanError, Report

WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
HEAD_BYTES = 1 << 16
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
    root: Path | None = None
    """The folder that the caller named, if the file was found in one."""
    numbers: Iterator[int] = field(default_factory=lambda: count(1))
    """Counts the records of all the inputs, to give ids to those that have none."""

    def __str__(self) -> str:
        return "standard input" if self.path == Path("-") else str(self.path)

    def _bytes(self) -> Iterator[bytes]:
        """The head, then one line at a time. A pipe cannot be rewound, so nothing is read twice."""
        try:
            with ExitStack() as stack:
                stream: Any = sys.stdin.buffer
                if self.path != Path("-"):
                    stream = stack.enter_context(self.path.open("rb"))
                if hasattr(stream, "peek") and stream.peek(2)[:2] == b"\x1f\x8b":
                    stream = stack.enter_context(gzip.open(stream))
                yield stream.read(HEAD_BYTES) + stream.readline()
                yield from iter(stream.readline, b"")
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise LexspanError(f"{self}: cannot be read ({cause}). Check the path and the file.") from error

    @cached_property
    def _opened(self) -> tuple[bytes, Iterator[bytes]]:
        rest = self._bytes()
        return next(rest), rest

    @cached_property
    def head(self) -> str:
        """The file's beginning, roughly decoded, from which to recognise its format."""
        data = self._opened[0][:HEAD_BYTES]
        text = data.decode("utf-16" if data.startswith(WIDE_MARKS) else "utf-8-sig", "replace")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def chunks(self) -> Iterator[bytes]:
        return chain(self._opened[:1], self._opened[1])

    def text(self) -> str:
        """Every character, a UTF-8 BOM and carriage returns included, because annotations count them."""
        return self._decode(b"".join(self.chunks()))

    def _decode(self, data: bytes) -> str:
        if b"\0" not in data:
            try:
                return data.decode()
            except UnicodeDecodeError:
                pass
        from lexspan.formats.tables.rows import decode

        return decode(data, str(self))

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line's place and its text, without the line ending."""
        name = str(self)
        for number, line in enumerate(self.whole_lines(), 1):
            yield f"{name}, line {number}", line.rstrip("\r\n")

    def whole_lines(self) -> Iterator[str]:
        """Each line with its ending, and without a BOM. UTF-8 is streamed."""
        first, rest = self._opened
        if first.startswith(WIDE_MARKS) or b"\0" in first[:4] or b"\n" not in first:
            yield from io.StringIO(self.text().removeprefix("\ufeff"), newline="")
            return
        lines = chain(io.BytesIO(first.removeprefix(codecs.BOM_UTF8)), rest)
        only_ascii = not first.startswith(codecs.BOM_UTF8)
        for number, line in enumerate(lines, 1):
            try:
                yield line.decode()
                only_ascii = only_ascii and line.isascii()
            except UnicodeDecodeError:
                if only_ascii:
                    yield from io.StringIO(self._decode(line + b"".join(lines)), newline="\n")
                else:
                    self.report(
                        f"{self}, line {number}: not UTF-8, unlike the lines before it. Retype the line."
                    )
                    yield "\n"

    def document(self, text: str, id: Any, place: str, fields: dict[str, Any] | None = None) -> Document:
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
