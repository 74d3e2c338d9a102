"""What the extractors share: a file's name, its limits and its declared encoding."""

import codecs
from collections.abc import Callable, Iterator

from lexspan.documents import Document
from lexspan.errors import LexspanError
from lexspan.formats import decoding, text
from lexspan.formats.source import Source

Extractor = Callable[[bytes, str, Source], Document]

MOST_MARKUP = 30_000_000
"""In bytes: of a web page, a Word file's XML, or a PDF's page. Parsed, it takes up to forty times as much."""
SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
"""What programs mean when they declare each of these encodings."""


def read(source: Source, document_of: Extractor) -> Iterator[Document]:
    """A file as one document, named as a text file is."""
    yield named(document_of(source.whole(), str(source), source), text.id_of(source), str(source), source)


def named(extracted: Document, id: str | None, place: str, source: Source) -> Document:
    document = source.document(extracted.text, id, place, extracted.fields)
    document.pages = extracted.pages
    return document


def check_markup(size: int, place: str) -> None:
    if size > MOST_MARKUP:
        raise LexspanError(
            f"{place}: holds more than {MOST_MARKUP // 10**6} MB of markup, past the limit. Split it."
        )


def decoded(data: bytes, declared: str | None, place: str, source: Source) -> str:
    """The text of a page or a message. An encoding that is unknown, or only a default, says nothing."""
    try:
        name = codecs.lookup(declared or "ascii").name
    except (LookupError, ValueError):
        name = "ascii"
    stated = None if name in ("ascii", "utf-8", "utf-16") else SUPERSETS.get(name, name)
    return decoding.decode(data, place, source.encoding or stated, source.say)
