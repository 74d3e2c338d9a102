"""Cutting JSON Lines and CSV between records, without reading the records."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

WIDEST_CUT = 1 << 24
"""Bytes within which a record must end for a file to be cut there."""
LINE_END = re.compile(rb"\r\n?|\n")
LINE_FEED, CARRIAGE_RETURN = b"\n\r"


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
        self._pieces, self._buffer, self._offset = pieces, bytearray(), 0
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
                records = self._whole_records(bytes(self._buffer).removesuffix(b"\n") + b"\n")[1]
                return self._take(len(self._buffer), records) if self._buffer else None
            length, records = self._whole_records(self._first(size))
            if length:
                return self._take(length, records)
            size *= 2
        return None

    def rest(self) -> Iterator[bytes]:
        """What could not be cut."""
        return chain([bytes(self._buffer)] if self._buffer else [], self._pieces)

    def _fill(self, size: int) -> bool:
        """Read until the buffer has `size` bytes. False if the file ends first."""
        while len(self._buffer) < size and (piece := next(self._pieces, None)) is not None:
            self._buffer += piece
        return len(self._buffer) >= size

    def _first(self, length: int) -> bytes:
        return bytes(memoryview(self._buffer)[:length])  # a slice would copy them once more

    def _take(self, length: int, records: int) -> Cut:
        cut = Cut(self._first(length), self._offset, self.line, records)
        del self._buffer[:length]
        self._offset += length
        self.line += _line_ends(cut.data)
        return cut

    def _whole_records(self, data: bytes) -> tuple[int, int]:
        """The length and the number of the records that end within `data`, which starts with one."""
        if self._quoted_cell is None or b'"' not in data:
            return data.rfind(b"\n") + 1, _line_feeds(data)
        stretches = self._quoted_cell.split(data)  # outside quotes, inside, outside...
        records = _line_feeds(b"".join(stretches[::2]))
        if not records:
            return 0, 0
        last = next(at for at in reversed(range(0, len(stretches), 2)) if b"\n" in stretches[at])
        start = len(data) - sum(map(len, stretches[last:]))
        return start + stretches[last].rfind(b"\n") + 1, records


def _line_feeds(data: bytes) -> int:
    """NumPy counts four times as fast as `bytes.count`, and every byte of a run passes here."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == LINE_FEED))


def _line_ends(data: bytes) -> int:
    """Line feeds, and the carriage returns that have none after them."""
    if CARRIAGE_RETURN not in data:
        return _line_feeds(data)
    codes = np.frombuffer(data, np.uint8)
    lone_returns = (codes[:-1] == CARRIAGE_RETURN) & (codes[1:] != LINE_FEED)
    return _line_feeds(data) + int(np.count_nonzero(lone_returns)) + data.endswith(b"\r")


def _quoted_cell(delimiter: str) -> re.Pattern[bytes]:
    """A quoted cell, as Python's `csv` takes it."""
    ends = re.escape(delimiter.encode(errors="ignore")) + rb"\r\n"
    opening = rb'"(?<![^%b]")' % ends  # a quotation mark within a cell is a character like any other
    content = rb'[^"]*+(?:""[^"]*+)*+'
    after_a_fault = rb"(?:[^%b][^\r\n]*+)?" % ends  # if the cell goes on, `csv` drops the rest of the line
    return re.compile(rb'(%b%b(?:"%b|\Z))' % (opening, content, after_a_fault))
