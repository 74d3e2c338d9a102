"""Documents for a person to read, with each mention marked in its text."""

from collections.abc import Iterable
from pathlib import Path

from lexspan.display import highlight, printable
from lexspan.documents import Document
from lexspan.errors import Report
from lexspan.formats.writing import put


def save(documents: Iterable[Document], path: Path | None, report: Report) -> None:
    colour = False if path else None
    put(
        (f"{printable(str(d.id))}: {highlight(d.text, d.entities, colour)}\n\n".encode() for d in documents),
        path,
    )
