"""Documents for a person to read, with each mention marked in its text."""

from collections.abc import Iterable

from lexspan.display import highlight, printable
from lexspan.documents import Document
from lexspan.files import StrPath
from lexspan.formats import output


def save(documents: Iterable[Document], out: StrPath | None) -> None:
    colour = False if output.is_file(out) else None  # None leaves it to the terminal
    paragraphs = (f"{printable(str(d.id))}: {highlight(d.text, d.entities, colour)}\n\n" for d in documents)
    output.put((paragraph.encode() for paragraph in paragraphs), out)
