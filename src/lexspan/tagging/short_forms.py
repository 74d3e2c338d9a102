"""Where a text defines a short form, as "long form (SF)", and uses it. After Schwartz and Hearst (2003)."""

import re
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple

from lexspan.text.segments import crosses_paragraphs
from lexspan.text.words import is_boundary

_WIDEST_GAP = 3  # spaces between a long form and its bracket
_BRACKETS = re.compile(r"[(\[（](?=\s?(\w[\w\-‐‑–./+ ]{1,11}?)\s?(?:[)\]）]|[;,] ))")
BRACKETED = re.compile(rf"\s{{0,{_WIDEST_GAP}}}{_BRACKETS.pattern}")
_REACH = 160  # characters before the bracket in which the long form may lie


class Definition(NamedTuple):
    short: str
    start: int
    """Where the long form starts."""
    end: int


def definition_at(text: str, end: int) -> Definition | None:
    """The definition whose long form ends at an offset, if there is one."""
    if not (bracketed := BRACKETED.match(text, end)):
        return None
    short = bracketed[1]
    letters = [char for char in short.lower() if char.isalnum()]
    if short == short.lower() or len(letters) < 2 or short.count(" ") > 1:
        return None
    floor = max(0, end - _REACH)
    before = text[floor:end].replace("İ", "I").lower()  # the one letter that grows in lower case
    at = len(before)
    for letter in letters[:0:-1]:
        if (at := before.rfind(letter, 0, at)) < 0:
            return None
    at = before.rfind(letters[0], 0, at)
    while at >= 0 and not is_boundary(text, floor + at):  # the first letter starts a word
        at = before.rfind(letters[0], 0, at)
    long = text[floor + at : end]
    if at < 0 or len(long) <= len(short) or short in long.split() or ". " in long or crosses_paragraphs(long):
        return None
    if len(long.split()) > min(len(letters) + 5, 2 * len(letters)):
        return None
    return Definition(short, floor + at, end)


def definitions(text: str, written_as: Set[str] | None = None) -> Iterator[Definition]:
    """Every definition in a document, in order. With `written_as`, only of the short forms spelled so."""
    for bracketed in _BRACKETS.finditer(text):
        if written_as is None or not written_as.isdisjoint(spellings(bracketed[1])):
            end = opening = bracketed.start()
            while end > max(0, opening - _WIDEST_GAP) and text[end - 1].isspace():
                end -= 1
            if definition := definition_at(text, end):
                yield definition


def spellings(short: str) -> tuple[str, str]:
    """The singular and the plural."""
    singular = _singular(short)
    return singular, singular + "s"


def uses(text: str, shorts: Collection[str]) -> Iterator[tuple[int, int, str]]:
    """Start, end and short form of each use of any of the short forms, singular or plural."""
    forms = {form: short for short in shorts for form in spellings(short)}
    forms.update({short: short for short in shorts})
    for stem, start in _starts(text, {_singular(short) for short in shorts}):
        if is_boundary(text, start):
            for form in (stem + "s", stem):
                if text.startswith(form, start) and is_boundary(text, start + len(form)):
                    yield start, start + len(form), forms[form]


def _singular(short: str) -> str:
    return short[:-1] if len(short) > 2 and short[-1] == "s" and short[-2].isupper() else short


def _starts(text: str, stems: set[str]) -> Iterator[tuple[str, int]]:
    if len(stems) <= 64:
        for stem in sorted(stems):
            at = text.find(stem)
            while at >= 0:
                yield stem, at
                at = text.find(stem, at + 1)
    else:  # a pass for each would make a long document's time quadratic
        lengths = sorted(set(map(len, stems)))
        initials = re.escape("".join({stem[0] for stem in stems}))
        for found in re.finditer(f"(?<![A-Za-z0-9])[{initials}]", text):
            at = found.start()
            yield from ((text[at : at + size], at) for size in lengths if text[at : at + size] in stems)
