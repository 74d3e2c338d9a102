"""The papers' dictionary match: the same words, in any case, and nothing more."""

from typing import Any

from lexspan.terms.matching.finder import Finder
from lexspan.terms.matching.spelling import crosses_paragraphs
from lexspan.terms.term import Term
from lexspan.text.words import Words


class PlainFinder(Finder):
    """Its hits know no plurals, accents or closed-up hyphens, and "WAS" matches "was"."""

    def _resolve(self, phrase: str, entry: int) -> tuple[Term, ...] | None:
        spelled, by_label, listed = _uncased(phrase), dict[str, Term](), len(self.terms)
        for number in self._index.names(entry):
            term = self.terms[number] if number < listed else self.excluded[number - listed]
            if _uncased(term.text) == spelled:
                if number >= listed:
                    return ()
                by_label.setdefault(term.label, term)
        return tuple(by_label.values()) if by_label and not crosses_paragraphs(phrase) else None


def _uncased(phrase: str) -> list[str]:
    return [word.casefold() for word in Words(phrase).strings()]


def __getattr__(name: str) -> Any:
    """`PlainMatcher` lives in `lexspan.tagging.matcher`."""
    if name != "PlainMatcher":
        raise AttributeError(name)
    from lexspan.tagging.matcher import PlainMatcher

    return PlainMatcher
