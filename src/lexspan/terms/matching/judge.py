"""Which of the names that the index offers a phrase spells, and which of those win."""

from itertools import chain
from typing import NamedTuple

from lexspan.terms.matching.case import CaseRules, check_own_case, differ_freely_in_case, is_proper_label
from lexspan.terms.matching.index import Offer
from lexspan.terms.matching.spelling import Mismatch, compare, differs_in_case_or_hyphens, inflects_last_word
from lexspan.terms.matching.surroundings import Style
from lexspan.terms.term import Term, one_concept
from lexspan.text.names import is_acronym


class Distance(NamedTuple):
    """How far a phrase is from a name that it spells. Distances compare in the order of these fields."""

    in_form: bool
    in_accents: bool
    no_acronym: bool


class Fit(NamedTuple):
    distance: Distance
    term: Term
    excluded: bool


class Verdict(NamedTuple):
    terms: tuple[Term, ...]
    """The closest term of each label; none if an exclusion is as close."""
    blocks: bool = False


_AS_ACRONYM = Distance(in_form=False, in_accents=False, no_acronym=False)
_AS_LISTED = Distance(in_form=False, in_accents=False, no_acronym=True)
_INFLECTED = Distance(in_form=True, in_accents=False, no_acronym=True)


class Judge:
    """Names are known by number: the terms come first, and then the exclusions."""

    def __init__(self, terms: list[Term], excluded: list[Term], language: str) -> None:
        self._names, self._listed, self._language = terms + excluded, len(terms), language
        self._case = CaseRules(self._names, language)

    def name(self, number: int) -> tuple[Term, bool]:
        """A term, and whether it is an exclusion."""
        return self._names[number], number >= self._listed

    def verdict(self, phrase: str, offer: Offer, style: Style) -> Verdict | None:
        """What a phrase is, in a text of some style; None if it spells none of the names."""
        numbers = offer.same_letters
        if numbers and numbers[-1] < self._listed and style is Style.MIXED:
            # Most phrases are terms as they are listed, or in another case.
            terms = [self._names[number] for number in numbers]
            is_as_listed = len(terms) == 1 and terms[0].text == phrase
            if is_as_listed or differ_freely_in_case(terms, phrase):
                return Verdict(_one_of_each_label(terms, phrase))
        fits = self.closest(phrase, offer, style)
        if not fits:
            return None
        if fits[-1].excluded:
            return Verdict((), any(fit.excluded and fit.term.blocks for fit in fits))
        return Verdict(_one_of_each_label([fit.term for fit in fits], phrase))

    def heeds_style(self, phrase: str, offer: Offer, in_mixed_text: Verdict | None) -> bool:
        """Whether the verdict on a phrase may be another in a text that is all in one case."""
        if phrase.isupper():
            return self._case.heeds_capitals(phrase) and (bool(in_mixed_text) or phrase.endswith("S"))
        if in_mixed_text or not phrase.islower():
            return False
        return any(is_proper_label(self._names[number].label) for number in chain(*offer))

    def closest(self, phrase: str, offer: Offer, style: Style) -> list[Fit]:
        """The names that a phrase spells most closely, in the list's order."""
        fits = []
        for numbers in offer:
            for number in numbers:
                try:
                    fits.append(self.fit(number, phrase, style))
                except Mismatch:
                    continue
            if fits:  # a name with the same letters is closer than any other
                break
        if len(fits) > 1:
            least = min(fit.distance for fit in fits)
            return [fit for fit in fits if fit.distance == least]
        return fits

    def fit(self, number: int, phrase: str, style: Style) -> Fit:
        """Raises `Mismatch` if the phrase is no spelling of the name."""
        term, excluded = self._names[number], number >= self._listed
        if excluded:  # it is meant for the ordinary word too, so nothing guards that against it
            return Fit(self._distance(term, phrase, Style.MIXED), term, excluded)
        if phrase != term.text:
            self._case.check_name(term, phrase, style)
        return Fit(self._distance(term, phrase, style), term, excluded)

    def _distance(self, term: Term, phrase: str, style: Style) -> Distance:
        as_acronym = is_acronym(term.text)
        # Most phrases need no closer look.
        if phrase == term.text and style is not Style.CAPITALS:
            return _AS_ACRONYM if as_acronym else _AS_LISTED
        if not (as_acronym or term.cased):
            if differs_in_case_or_hyphens(term.text, phrase):
                return _AS_LISTED
            if inflects_last_word(term.text, phrase, self._language):
                return _INFLECTED
        difference = compare(term.text, phrase, self._language)
        if term.cased:
            check_own_case(difference.pairs)
        elif as_acronym:
            as_acronym = self._case.check_acronym(term, phrase, difference.pairs, style)
        return Distance(difference.in_form, difference.in_accents, no_acronym=not as_acronym)


def _one_of_each_label(terms: list[Term], phrase: str) -> tuple[Term, ...]:
    if len(terms) == 1:
        return (terms[0],)
    by_label: dict[str, list[Term]] = {}
    for term in sorted(terms, key=lambda term: term.text != phrase):  # the phrase's own case first
        by_label.setdefault(term.label, []).append(term)
    return tuple(map(one_concept, by_label.values()))
