"""Showing mentions in their text: in a terminal, in a notebook, or on a page."""

import html
import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from lexspan.documents import Entity

# Control characters drive a terminal, direction overrides reorder its line, and surrogates do not encode.
_UNSAFE = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_RESET, _BOLD, _NOT_BOLD = "0", "1", "22"  # a terminal's codes


class _Colour(NamedTuple):
    terminal: int
    hue: int


_COLOURS = list(map(_Colour._make, [(36, 190), (33, 42), (35, 300), (32, 130), (34, 230), (31, 0)]))
_seen: dict[str, int] = {}


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey. Tabs and line breaks stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def highlight(text: str, entities: Iterable[Entity], colour: bool | None = None) -> str:
    """The text for a terminal, with each mention as `[aspirin | Drug]`.

    By default it has colour if standard output is a terminal and NO_COLOR is not set.
    """
    if colour is None:
        terminal = sys.stdout is not None and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        colour = terminal and not os.environ.get("NO_COLOR")

    def style(code: str) -> str:
        return f"\x1b[{code}m" if colour else ""

    parts, styles = [], [style(_RESET)]
    for piece, entity, opens in _pieces(text, entities):
        parts.append(printable(piece))
        if entity and opens:
            styles.append(style(f"{_BOLD};{_colour(entity.label).terminal}"))
            parts.append(f"{styles[-1]}[")
        elif entity:
            styles.pop()
            parts.append(f"{style(_NOT_BOLD)} | {printable(entity.label)}]{styles[-1]}")
    return "".join(parts)


def mark(text: str, entities: Iterable[Entity]) -> str:
    """The text as escaped HTML, with each mention as `<mark>aspirin<small>Drug</small></mark>`.

    Each `mark` sets the CSS variable `--hue` by its label. `STYLE` draws them inside `class="lexspan"`.
    A mark has a direction of its own, so that its label stays beside it in right-to-left text.
    """
    parts = []
    for piece, entity, opens in _pieces(text, entities):
        parts.append(escape(piece))
        if entity and opens:
            parts.append(f'<mark dir="auto" style="--hue:{_colour(entity.label).hue}">')
        elif entity:
            parts.append(f"<small>{escape(entity.label)}</small></mark>")
    return "".join(parts)


STYLE = """
.lexspan mark { color: inherit; background: hsl(var(--hue) 85% 55% / .25); padding: .1em .3em;
  border-radius: .3em; -webkit-box-decoration-break: clone; box-decoration-break: clone }
.lexspan mark small { margin-inline-start: .5em; font-size: .7em; font-weight: 600; opacity: .8;
  user-select: none; unicode-bidi: isolate }
"""


def escape(text: str) -> str:
    """Users' text as HTML that stays text."""
    return html.escape(printable(text))


def context(text: str, entities: Iterable[Entity], width: int = 80) -> tuple[str, list[Entity]]:
    """One line that holds the mentions and up to `width` characters either side, and the mentions in it."""
    mentions = list(entities)
    first, last = min(e.start for e in mentions), max(e.end for e in mentions)
    before, after = text[max(first - width, 0) : first], text[last : last + width]
    if first > width:
        before = "…" + re.sub(r"^\S{0,20}\s", "", before)
    if last + width < len(text):
        after = re.sub(r"\s\S{0,20}\Z", "", after) + "…"
    shift = len(before) - first
    line = re.sub(r"\s", " ", before + text[first:last] + after)
    return line, [replace(e, start=e.start + shift, end=e.end + shift) for e in mentions]


@dataclass(repr=False)
class Highlighted:
    """A text with its mentions, which a notebook draws as HTML and `print` as text."""

    text: str
    entities: list[Entity]

    def __repr__(self) -> str:
        return highlight(self.text, self.entities)

    def _repr_html_(self) -> str:
        # The ignore classes keep a notebook from reading text between dollar signs as mathematics.
        return (
            f'<style>{STYLE}</style><div class="lexspan tex2jax_ignore mathjax_ignore" dir="auto" '
            f'style="white-space:pre-wrap;unicode-bidi:plaintext;line-height:2">'
            f"{mark(self.text, self.entities)}</div>"
        )


def show(text: str, entities: Iterable[Entity]) -> Highlighted:
    """Highlight the mentions. End a notebook's cell with this, or print it."""
    return Highlighted(text, list(entities))


def _colour(label: str) -> _Colour:
    """Labels take the colours in turn, and keep them from text to text."""
    return _COLOURS[_seen.setdefault(label, len(_seen)) % len(_COLOURS)]


def _pieces(text: str, entities: Iterable[Entity]) -> Iterator[tuple[str, Entity | None, bool]]:
    """Walk the text as (plain text, the mention that comes to an edge after it, whether that opens).

    Marks must nest, so a mention that outlasts the one around it closes there and opens again.
    """
    waiting = sorted((e for e in entities if e.start < e.end), key=lambda e: (e.start, -e.end))[::-1]
    inside: list[Entity] = []
    done = 0
    for edge in sorted({e.start for e in waiting} | {e.end for e in waiting}):
        piece, done = text[done:edge], edge
        opening = []
        while any(e.end == edge for e in inside):
            entity = inside.pop()
            yield piece, entity, False
            piece = ""
            if entity.end > edge:
                opening.append(entity)
        while waiting and waiting[-1].start == edge:
            opening.append(waiting.pop())
        for entity in sorted(opening, key=lambda e: -e.end):
            inside.append(entity)
            yield piece, entity, True
            piece = ""
    yield text[done:], None, False
