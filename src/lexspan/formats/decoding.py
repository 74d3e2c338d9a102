"""From a file to text: gzip, the encoding, and lines. Documents, term lists and decisions all come this way.

A byte that is not text in its file's encoding becomes a lone surrogate, which no decoder gives otherwise.
So a reader can leave out the one record that holds it, and go on.
"""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

from lexspan.errors import LexspanError, Report, remark
from lexspan.files import StrPath

PIECE = 1 << 16
"""The bytes that are read at a time."""
LARGEST_RECORD = 100_000_000
"""The most bytes of a line, a JSON value, or a file that is one document."""
MOST_VALUES = 10_000_000
"""The most cells, JSON values or XML elements in one record. Parsed, each takes up to a hundred bytes."""
SAMPLE_SIZE = 4_000_000
"""How far a reader looks ahead, to choose an encoding or a delimiter."""
PIECES_TO_GUESS_FROM = SAMPLE_SIZE // PIECE
CHARDET_WINDOW = 10_000
"""chardet weighs only a text's beginning, so of a longer one it gets the lines that are not ASCII."""

GZIP = b"\x1f\x8b"
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
BAD_BYTE = re.compile("[\udc80-\udcff]")
NON_ASCII_WORD = re.compile(r"\w{0,20}[^\0-\x7f]\w{0,20}")


class Content:
    """The bytes of a file, or of standard input for "-", unpacked if they are gzip.

    They can be read once, since a pipe cannot be rewound, and previewed any number of times before that.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self._rest = _byte_pieces(path)
        self.head = next(self._rest)
        """The first piece, which is full unless it is the only one."""

    @property
    def is_plain_file(self) -> bool:
        """Whether a library can read the same bytes from the path."""
        if str(self.path) == "-" or not Path(self.path).is_file():
            return False
        with Path(self.path).open("rb") as file:
            return file.read(len(GZIP)) != GZIP

    def pieces(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def preview(self, most_of_a_pipe: int | None = None) -> Iterator[bytes]:
        """The pieces, without using them up. Those of a pipe stay in memory until they are read."""
        yield self.head
        if len(self.head) < PIECE:
            return
        if str(self.path) != "-" and Path(self.path).is_file():
            yield from islice(_byte_pieces(self.path), 1, None)
        else:
            self._rest, copy = tee(self._rest)
            yield from islice(copy, most_of_a_pipe)

    def encoding(self, wanted: str | None = None, say: Report = remark, is_json: bool = False) -> str:
        """The encoding to read it in. JSON is Unicode by its specification, so none is guessed for it."""
        if is_json and not wanted:
            return json.detect_encoding(self.head).removesuffix("-sig")
        return _encoding_of(self.preview(PIECES_TO_GUESS_FROM), name_of(self.path), wanted, say)


def name_of(path: StrPath) -> str:
    """What messages call an input."""
    return "standard input" if str(path) == "-" else str(path)


def read_text(path: StrPath, encoding: str | None = None, say: Report = remark) -> str:
    """A file's text, without a byte-order mark. A byte that is not text is an error, which names its line."""
    return "".join(read_blocks(path, encoding, say))


def read_blocks(path: StrPath, encoding: str | None = None, say: Report = remark) -> Iterator[str]:
    """`read_text`, in blocks that end where a line does."""
    content, place, line = Content(path), name_of(path), 1
    encoding = content.encoding(encoding, say)
    for block in text_blocks(content.pieces(), encoding, place):
        _refuse_bad_bytes(block, place, line)
        line += count_lines(block)
        yield block


def read_bytes(path: StrPath) -> bytes:
    """A file's bytes, unpacked if they are gzip."""
    return b"".join(_byte_pieces(path))


def _byte_pieces(path: StrPath) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
            if hasattr(stream, "peek") and stream.peek(2).startswith(GZIP):
                stream = stack.enter_context(gzip.open(stream))
            yield stream.read(PIECE)
            while piece := stream.read1(PIECE):
                yield piece
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise LexspanError(
            f"{name_of(path)}: cannot be read, as the gzip file is damaged ({error}). Fetch or pack it again."
        ) from error
    except OSError as error:
        raise LexspanError(f"{name_of(path)}: cannot be read ({error.strerror}). Check the path.") from error


def joined(pieces: Iterable[bytes], place: str, limit: int) -> bytes:
    """The pieces as one, or a refusal as soon as they pass `limit` bytes."""
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        size += len(piece)
        if size > limit:
            raise too_large(place, limit)
    return b"".join(kept)


def too_large(place: str, limit: int) -> LexspanError:
    return LexspanError(f"{place}: more than {limit // 10**6:,} MB in one piece is past the limit. Split it.")


def too_many_values(place: str) -> LexspanError:
    return LexspanError(
        f"{place}: more than {MOST_VALUES:,} values in one record is past the limit. Split it."
    )


def check_record(text: str, place: str) -> None:
    """Refuse a line or a JSON value that could not be parsed in reasonable memory."""
    if len(text) > LARGEST_RECORD:
        raise too_large(place, LARGEST_RECORD)
    if len(text) > MOST_VALUES and sum(map(text.count, ",;|\t[{")) > MOST_VALUES:
        raise too_many_values(place)


def decode(
    data: bytes, place: str, encoding: str | None = None, say: Report = remark, keep_bom: bool = False
) -> str:
    """`read_text`, for bytes that are in memory already."""
    pieces = (data[at : at + PIECE] for at in range(0, len(data), PIECE))
    text = "".join(text_pieces([data], _encoding_of(pieces, place, encoding, say), place, keep_bom))
    _refuse_bad_bytes(text, place)
    return text


def text_pieces(pieces: Iterable[bytes], encoding: str, place: str, keep_bom: bool = False) -> Iterator[str]:
    """Text as its bytes come. Check each record with `bad_byte`."""
    try:
        texts = codecs.iterdecode(pieces, encoding, "surrogateescape")
        yield next(texts, "").removeprefix("" if keep_bom else "\ufeff")
        yield from texts
    except (UnicodeError, LookupError) as error:
        raise LexspanError(
            f"{place}: this is not text in {encoding} ({error}). Save it as UTF-8, or pass --encoding."
        ) from error


def bad_byte(text: str) -> str | None:
    """The problem with a text in which some byte could not be decoded, or else None."""
    if text.isascii() or not (found := BAD_BYTE.search(text)):
        return None
    byte, before = ord(found[0]) & 0xFF, text[max(0, found.start() - 20) : found.start()]
    return (
        f"the byte 0x{byte:02X} after {before!r} is not text in the file's encoding. "
        "Retype it, or pass --encoding if the whole file is not UTF-8."
    )


def _refuse_bad_bytes(text: str, place: str, first_line: int = 1) -> None:
    if problem := bad_byte(text):
        before = BAD_BYTE.split(text, maxsplit=1)[0]
        raise LexspanError(f"{place}, line {first_line + count_lines(before)}: {problem}")


def _encoding_of(pieces: Iterator[bytes], place: str, wanted: str | None, say: Report) -> str:
    """UTF-8 if the bytes are UTF-8, or else what their mark says, what the user wants, or chardet's guess."""
    first = next((piece for piece in pieces if not piece.isascii() or _only_looks_like_utf8(piece)), b"")
    if first.startswith(WIDE_MARKS):
        return json.detect_encoding(first)
    following = next(pieces, b"")  # it completes a character at the first one's end
    first += following
    if first.startswith(codecs.BOM_UTF8) or _is_utf8(first, is_whole=not following):
        return "utf-8"
    if wanted:
        return wanted
    sample = b"".join([first, *islice(pieces, PIECES_TO_GUESS_FROM)])
    if _is_damaged_utf8(sample):
        return "utf-8"
    import chardet

    if not _only_looks_like_utf8(sample):
        # chardet knows running text, in which a space stands before each word of a list.
        is_short = len(sample) <= CHARDET_WINDOW
        sample = b" ".join(line for line in sample.splitlines() if is_short or not line.isascii())
    guess = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(sample), prefer_superset=True
    )
    name = guess["encoding"] or "utf-8"
    if name != "utf-8" and (word := NON_ASCII_WORD.search(sample.decode(name, "replace"))):
        say(f'{place}: read as {name}, which gives "{word[0]}". If that is wrong, pass --encoding.')
    return name


def _only_looks_like_utf8(data: bytes) -> bool:
    """Whether it has the marks of UTF-16 or ISO-2022, whose bytes may all be ASCII."""
    return b"\0" in data or b"\x1b$" in data


def _is_utf8(data: bytes, is_whole: bool) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", is_whole)
    except UnicodeDecodeError:
        return False
    return not _only_looks_like_utf8(data)


def _is_damaged_utf8(sample: bytes) -> bool:
    """Whether so many of its runs of non-ASCII bytes are UTF-8 that this is no chance."""
    runs = [match[0] for match in islice(re.finditer(rb"[\x80-\xff]+", sample), 10_000)]
    text = b" ".join(runs).decode("utf-8", "replace")
    sound_runs = sum("\ufffd" not in run for run in text.split(" "))
    # Chinese and Japanese make few long runs, so characters count too.
    mostly_sound = text.count("\ufffd") < (len(text) - len(runs)) / 10
    return bool(runs) and (sound_runs >= len(runs) / 4 or mostly_sound)


def can_be_cut(encoding: str, delimiter: str = "") -> bool:
    """Whether a line feed, a quotation mark or the delimiter is always that, whatever bytes precede it."""
    name = codecs.lookup(encoding).name
    shifts = name.startswith(("iso2022", "utf-7", "hz"))
    # In the East Asian code pages, a character's second byte may be a "|".
    return name == "utf-8" or (not shifts and '\n"'.encode(name) == b'\n"' and delimiter != "|")


def text_blocks(pieces: Iterable[bytes], encoding: str, place: str) -> Iterator[str]:
    """`text_pieces`, in blocks that end where a line does."""
    held: list[str] = []
    size = 0
    for piece in text_pieces(pieces, encoding, place):
        # A carriage return at the very end may be half of a CRLF.
        end = piece.rfind("\n") + 1 or piece.rfind("\r", 0, -1) + 1
        if end:
            check_record(begun := "".join(held), f"{place}, a line")
            yield begun + piece[:end]
            held, size = [], 0
        held.append(piece[end:])
        size += len(held[-1])
        if size > LARGEST_RECORD:
            raise too_large(f"{place}, a line", LARGEST_RECORD)
    if last := "".join(held):
        check_record(last, f"{place}, a line")
        yield last


def count_lines(text: str) -> int:
    """The number of line ends."""
    lone_returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + lone_returns


def split_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends: LF, CRLF or CR, and not the others that `str.splitlines` knows."""
    for text in blocks:
        start = 0
        while start < len(text):  # `StringIO` takes four bytes a character, so it gets a little at a time
            end = text.find("\n", start + PIECE) + 1 or len(text)
            yield from io.StringIO(text[start:end], newline="")
            start = end
