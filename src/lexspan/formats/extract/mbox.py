"""A mailbox: messages one after another, each below a line that starts with "From ". It is streamed."""

import io
import re
from collections.abc import Iterable, Iterator

from lexspan.documents import Document
from lexspan.errors import LexspanError
from lexspan.formats import decoding
from lexspan.formats.extract import mail
from lexspan.formats.source import Source

SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From (?:\S.* \d\d?:\d\d.*\d{4}.*|-? ?)\r?\n")
"""It has a date or nothing, unlike a sentence that starts with "From" and that a program failed to quote."""
QUOTED_FROM = re.compile(rb">+From ")


def read(source: Source) -> Iterator[Document]:
    for number, data in messages(source):
        yield from documents(data, number, source)


def messages(source: Source) -> Iterator[tuple[int, bytes]]:
    """Each message's number and its bytes, which a worker can extract apart from the others."""
    return enumerate(_messages(_lines(source.chunks(), str(source))), 1)


def documents(data: bytes, number: int, source: Source) -> Iterator[Document]:
    """One message's documents. It does not open the mailbox."""
    place = f"{source}, message {number}"
    try:
        if len(data) > decoding.LARGEST_RECORD:
            raise decoding.too_large(place, decoding.LARGEST_RECORD)
        yield from mail.documents(data, f"{mail.name_of(source)}/{number}", place, source)
    except LexspanError as error:
        source.report(str(error))


def _lines(pieces: Iterable[bytes], place: str) -> Iterator[bytes]:
    """Lines as bytes, since each message has its own encoding. Latin-1 keeps every byte."""
    for block in decoding.text_blocks(pieces, "latin-1", place):
        yield from io.BytesIO(block.encode("latin-1"))


def _messages(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Each message, cut off once it is past the limit."""
    message = bytearray()
    for line in lines:
        if SEPARATOR.fullmatch(line):
            if message.strip():
                yield bytes(message)
            message.clear()
        elif len(message) <= decoding.LARGEST_RECORD:
            message += line[1:] if QUOTED_FROM.match(line) else line
    if message.strip():
        yield bytes(message)
