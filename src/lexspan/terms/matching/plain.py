"""The papers' dictionary match: the same words, in any case, and nothing more."""

from lexspan.terms.matching.finder import Finder
from lexspan.terms.matching.index import Offer
from lexspan.terms.matching.judge import Verdict
from lexspan.terms.matching.surroundings import Style
from lexspan.terms.term import Term
from lexspan.text.segments import crosses_paragraphs
from lexspan.text.words import Words, is_boundary


class PlainFinder(Finder):
    """Its hits know no plurals, accents or closed-up hyphens, and "WAS" matches "was"."""

    def _verdict(self, phrase: str, offer: Offer, style: Style) -> Verdict | None:
        spelled, by_label = _uncased(phrase), dict[str, Term]()
        for term, excluded in map(self.judge.name, offer.same_letters):
            if _uncased(term.text) == spelled and (not term.cased or term.text.split() == phrase.split()):
                if excluded:
                    return Verdict((), term.blocks)
                by_label.setdefault(term.label, term)
        return Verdict(tuple(by_label.values())) if by_label else None

    @staticmethod
    def obstacle(text: str, start: int, end: int, language: str) -> str | None:
        if crosses_paragraphs(text[start:end]):
            return "it runs from one paragraph into the next"
        return None if is_boundary(text, end) else "it is a part of a longer word"


def _uncased(phrase: str) -> list[str]:
    return [word.casefold() for word in Words(phrase).strings()]
