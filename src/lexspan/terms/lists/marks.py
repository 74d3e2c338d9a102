"""The marks after a term that change how it matches: "Access [cased]" and "gym access [blocks]"."""

import re

from lexspan.terms.term import Term

MARKS = ("cased", "blocks")
_MARK = "|".join(MARKS)
_MARKED = re.compile(rf"(?<=\S)\s*\[({_MARK})(?:(?:[,;]? |[,;]|\] ?\[)({_MARK}))?\]$", re.I)


def apply_marks(terms: list[Term]) -> None:
    """Move each mark from a term's text to its field."""
    for at, term in enumerate(terms):
        if term.text[-1] == "]" and (marked := _MARKED.search(term.text)):
            marks = {mark.lower() for mark in marked.groups() if mark}
            term = term._replace(
                cased=term.cased or "cased" in marks, blocks=term.blocks or "blocks" in marks
            )
            terms[at] = term._replace(text=term.text[: marked.start()])


def unmarked(name: str) -> str:
    return _MARKED.sub("", name) if name.endswith("]") else name


def marked(term: Term) -> str:
    """A term's text as a list spells it."""
    marks = [mark for mark in MARKS if getattr(term, mark)]
    return f"{term.text} [{', '.join(marks)}]" if marks else term.text
