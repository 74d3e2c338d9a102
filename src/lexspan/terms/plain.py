"""The papers' dictionary match: the same words, in any case, and nothing more."""

from lexspan.terms.matcher import Matcher
from lexspan.terms.spelling import crosses_paragraphs
from lexspan.terms.term import Term
from lexspan.words import Words


class PlainMatcher(Matcher):
    """Its hits know no plurals, accents or closed-up hyphens, and "WAS" matches "was"."""

    def _resolve(self, phrase: str, entry: int) -> tuple[Term, ...] | None:
        spelled, by_label = _uncased(phrase), dict[str, Term]()
        for number in self._index.names(entry):
            if _uncased((term := self.terms[number]).text) == spelled:
                by_label.setdefault(term.label, term)
        return tuple(by_label.values()) if by_label and not crosses_paragraphs(phrase) else None


def _uncased(phrase: str) -> list[str]:
    return [word.casefold() for word in Words(phrase).strings()]
