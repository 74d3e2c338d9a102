"""Fitting documents into formats that cannot hold everything, and saying what changes."""

import re
from collections.abc import Callable

from lexspan.documents import Document, Entity
from lexspan.errors import Report

SURROGATES = "\ud800-\udfff"
"""Halves of a character, which JSON can carry and UTF-8 cannot."""
LINE_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
"""Every character at which some tool starts a new line."""


def holdable(document: Document, report: Report, format: str, forbidden: str = "") -> str:
    """The text, with a space for each character in the class `forbidden`, so that offsets stay."""
    text, changes = re.subn(f"[{SURROGATES}{forbidden}]", " ", document.text)
    if changes:
        first = next(old for old, new in zip(document.text, text, strict=True) if old != new)
        report(
            f"{document.place}: {format} cannot hold {changes} of the text's characters, such as {first!a}. "
            "Spaces stand for them, and offsets are kept. JSON Lines holds any text."
        )
    return text


def cell(value: object) -> str:
    """A value for a line of tab-separated columns. A no-break space stays, since tools compare quotes."""
    return re.sub(f"[\0\t{LINE_BREAKS}{SURROGATES}]", " ", "" if value is None else str(value))


def flat(document: Document, report: Report | None, format: str = "") -> list[Entity]:
    """The mentions that do not overlap, leftmost and then longest first."""
    kept: list[Entity] = []
    for entity in sorted(document.entities, key=lambda e: (e.start, -e.end)):
        if not kept or entity.start >= kept[-1].end:
            kept.append(entity)
        elif report:
            report(
                f"{document.place}: {format} cannot hold mentions that overlap, so {entity.label} at "
                f"{entity.start}-{entity.end} is left out. JSON Lines and brat hold them."
            )
    return kept


def namer(
    report: Report, format: str, forbidden: str, key: Callable[[str], str] | None = str
) -> Callable[[Document], str]:
    """Make a function that gives each document its id, or one like it if that is unfit or taken.

    Ids with the same `key` clash. With None, they may repeat.
    """
    taken: dict[str, int] = {}

    def name(document: Document) -> str:
        wanted = str(document.id)
        chosen = base = re.sub(f"[{SURROGATES}\0-\x1f]|{forbidden}", "_", wanted)[:200] or "_"
        while key and key(chosen) in taken:
            taken[key(base)] += 1
            chosen = f"{base}-{taken[key(base)]}"
        if key:
            taken[key(chosen)] = 1
        if chosen != wanted:
            cause = "is used twice" if base == wanted else f"cannot be a name in {format}"
            report(f"{document.place}: the id {wanted!r} {cause}, so the document is written as {chosen!r}.")
        return chosen

    return name
