"""Turning other tools' offsets into code points.

A file does not say how its offsets count, and one tool's way changes between versions, so each document is
read in the way that fits most of its annotations.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from lexspan.documents import Document, Record
from lexspan.formats.source import Source, agrees, offset

Width = Callable[[str], int]
"""A way of counting: it gives a text's length."""


class Claim(NamedTuple):
    """An annotation as a file gives it, which may not fit its text. See `Source.annotate`."""

    start: Any
    end: Any
    label: Any
    quote: Any = None
    place: str = ""
    details: Record | None = None
    """Further arguments of `Entity`."""
    in_pieces: bool = False

    def moved(self, by: int) -> "Claim":
        return self._replace(start=self.start + by, end=self.end + by)


def annotate(document: Document, claims: Iterable[Claim], source: Source) -> None:
    """Add the claims that fit the document, and report the others."""
    for start, end, label, quote, place, details, in_pieces in claims:
        source.annotate(document, start, end, label, quote, place, in_pieces=in_pieces, **details or {})


def utf16(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf8(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def _without(characters: str) -> Width:
    return lambda text: len(text) - sum(map(text.count, characters))


RESAVED = (len, _without("\r"), _without("\ufeff"), _without("\r\ufeff"))
"""Code points, in a text that may have gained carriage returns or a BOM on Windows since it was annotated."""


def edges(text: str, width: Width) -> Sequence[int]:
    """Each code-point offset, as `width` counts it."""
    return range(len(text) + 1) if width(text) == len(text) else list(accumulate(map(width, text), initial=0))


def recounted(text: str, claims: list[Claim], widths: Sequence[Width]) -> list[Claim]:
    """The claims in code points. Of the ways of counting that fit equally well, the first wins."""
    best, most = claims, -1
    for width in widths if claims else ():
        units = edges(text, width)
        attempt = [_converted(claim, units) for claim in claims]
        fitting = sum(_fits(text, claim) for claim in attempt)
        if fitting > most:
            best, most = attempt, fitting
        if fitting == len(claims):
            break
    return best


def _converted(claim: Claim, units: Sequence[int]) -> Claim:
    start, end = offset(claim.start), offset(claim.end)
    if start is None or end is None or max(start, end) > units[-1]:
        return claim
    return claim._replace(start=bisect_right(units, start) - 1, end=bisect_left(units, end))


def _fits(text: str, claim: Claim) -> bool:
    """Whether the text is what the claim quotes or, if it quotes nothing, is whole words."""
    start, end = offset(claim.start), offset(claim.end)
    if start is None or end is None or not start < end <= len(text):
        return False
    if claim.quote:
        return agrees(text[start:end], claim.quote)
    from lexspan.text.words import is_boundary

    return text[start:end] == text[start:end].strip() and is_boundary(text, start) and is_boundary(text, end)
