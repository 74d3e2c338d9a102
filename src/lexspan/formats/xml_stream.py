"""Streaming XML without expanding entities."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLPullParser
from xml.parsers import expat

from lexspan.errors import LexspanError
from lexspan.formats import decoding
from lexspan.formats.source import Source


def children(source: Source) -> Iterator[Element]:
    """Each child of the root, which is forgotten once it is read."""

    def declared(name: str, *_: object) -> None:
        raise LexspanError(f'{source}: declares the XML entity "{name}", which is not expanded. Remove it.')

    # ElementTree has no hook for declarations, so a second parser reads ahead of it until the root opens.
    guard = expat.ParserCreate()
    guard.EntityDeclHandler = declared
    parser: Any = XMLPullParser(("start", "end"))
    root, depth = None, 0
    size = elements = 0  # of the child that is being read
    try:
        for piece in source.chunks():
            if root is None:
                guard.Parse(piece)
            parser.feed(piece)
            for event, element in parser.read_events():
                root = element if root is None else root
                depth += 1 if event == "start" else -1
                elements += event == "end"
                if event == "end" and depth == 1:
                    yield element
                    root.remove(element)
                    size = elements = 0
            size += len(piece)
            if size > decoding.LARGEST_RECORD:
                raise decoding.too_large(f"{source}, an element", decoding.LARGEST_RECORD)
            if elements + depth > decoding.MOST_VALUES:
                raise decoding.too_many_values(str(source))
        parser.close()
    except (ParseError, expat.ExpatError, ValueError, LookupError) as error:
        raise LexspanError(f"{source}: not valid XML ({error}). Correct it, or fetch it again.") from error
