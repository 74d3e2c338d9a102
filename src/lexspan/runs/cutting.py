"""Cutting JSON Lines and CSV between records, without reading the records."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

WIDEST_CUT = 1 << 24
"""Bytes within which a record must end for a file to be cut there."""
LINE_END = re.compile(rb"\r\n?|\n")


class Cut(NamedTuple):
    data: bytes
    offset: int
    first_line: int
    records: int
    """About how many it holds: a blank line or a bad record counts too."""


class Cutter:
    """Where it cuts depends on the bytes alone, and not on the pieces in which they arrive."""

    def __init__(self, pieces: Iterator[bytes], quoted_delimiter: str | None) -> None:
        self.line = 1
        self._pieces, self._buffer, self._offset = pieces, b"", 0
        self._quoted_cell = _quoted_cell(quoted_delimiter) if quoted_delimiter else None

    def skip(self, lines: int) -> bytes:
        """Pass over the lines above the first record, and give them."""
        skipped = []
        for _ in range(lines):
            while b"\n" not in self._buffer and self._fill(2 * len(self._buffer) + 1):
                pass
            end = LINE_END.search(self._buffer)
            skipped.append(self._take(end.end() if end else len(self._buffer), records=0).data)
        return b"".join(skipped)

    def cut(self, size: int) -> Cut | None:
        """The next whole records: those within `size` bytes, or else the first. None if none ends."""
        while size <= WIDEST_CUT:
            if not self._fill(size + 1):
                records = self._whole_records(self._buffer.removesuffix(b"\n") + b"\n")[1]
                return self._take(len(self._buffer), records) if self._buffer else None
            length, records = self._whole_records(self._buffer[:size])
            if length:
                return self._take(length, records)
            size *= 2
        return None

    def rest(self) -> Iterator[bytes]:
        """What could not be cut."""
        return chain([self._buffer] if self._buffer else [], self._pieces)

    def _fill(self, size: int) -> bool:
        """Read until the buffer has `size` bytes. False if the file ends first."""
        pieces, length = [self._buffer], len(self._buffer)
        while length < size and (piece := next(self._pieces, None)) is not None:
            pieces.append(piece)
            length += len(piece)
        self._buffer = b"".join(pieces)
        return length >= size

    def _take(self, length: int, records: int) -> Cut:
        data, self._buffer = self._buffer[:length], self._buffer[length:]
        cut = Cut(data, self._offset, self.line, records)
        self._offset += length
        self.line += data.count(b"\n")
        if b"\r" in data:
            self.line += data.count(b"\r") - data.count(b"\r\n")
        return cut

    def _whole_records(self, data: bytes) -> tuple[int, int]:
        """The length and the number of the records that end within `data`, which starts with one."""
        if self._quoted_cell is None or b'"' not in data:
            return data.rfind(b"\n") + 1, data.count(b"\n")
        stretches = self._quoted_cell.split(data)  # outside quotes, inside, outside...
        records = b"".join(stretches[::2]).count(b"\n")
        if not records:
            return 0, 0
        last = next(at for at in reversed(range(0, len(stretches), 2)) if b"\n" in stretches[at])
        start = len(data) - sum(map(len, stretches[last:]))
        return start + stretches[last].rfind(b"\n") + 1, records


def _quoted_cell(delimiter: str) -> re.Pattern[bytes]:
    """A quoted cell, as Python's `csv` takes it."""
    ends = re.escape(delimiter.encode(errors="ignore")) + rb"\r\n"
    opening = rb'"(?<![^%b]")' % ends  # a quotation mark within a cell is a character like any other
    content = rb'[^"]*+(?:""[^"]*+)*+'
    after_a_fault = rb"(?:[^%b][^\r\n]*+)?" % ends  # if the cell goes on, `csv` drops the rest of the line
    return re.compile(rb'(%b%b(?:"%b|\Z))' % (opening, content, after_a_fault))
