"""Streaming XML without expanding entities."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers import expat

from lexspan.errors import LexspanError
from lexspan.formats.source import Source

PIECE = 1 << 16


def children(source: Source) -> Iterator[Element]:
    """Each child of the root, which is forgotten once it is read."""

    def declared(name: str, *_: object) -> None:
        raise LexspanError(f'{source}: declares the XML entity "{name}", which is not expanded. Remove it.')

    # ElementTree has no hook for declarations, so a second parser reads ahead of it until the root opens.
    guard = expat.ParserCreate()
    guard.EntityDeclHandler = declared
    parser: Any = XMLPullParser(("start", "end"))
    root, depth = None, 0
    try:
        for piece in (
            chunk[at : at + PIECE] for chunk in source.chunks() for at in range(0, len(chunk), PIECE)
        ):
            if root is None:
                guard.Parse(piece)
            parser.feed(piece)
            for event, element in parser.read_events():
                root = element if root is None else root
                depth += 1 if event == "start" else -1
                if event == "end" and depth == 1:
                    yield element
                    root.remove(element)
        parser.close()
    except (ParseError, expat.ExpatError, ValueError, LookupError) as error:
        raise LexspanError(f"{source}: not valid XML ({error}). Correct it, or fetch it again.") from error
