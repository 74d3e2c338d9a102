"""When a phrase must keep a term's capitals.

No rule here lets one term take a match from another: more terms give more matches.
"""

import re
from functools import cache, cached_property

from lexspan.terms.matching.spelling import Mismatch, Pair
from lexspan.terms.matching.surroundings import Style
from lexspan.terms.term import Term
from lexspan.text import lexicon
from lexspan.text.names import is_acronym

# Uses in a million words of everyday speech.
_COMMON = 12  # pet, ice and sad, but not hose or tin
_VERY_COMMON = 700  # all, was and will, but not door or oil
_SHORTEST_FREE = 3  # letters in an acronym that may lose its capitals: Mg is not mg
_LONG_LIST = 1_000  # terms
_LONGEST_VERY_COMMON = 5  # letters
# The usual names for labels whose terms are proper names.
_PROPER_LABEL = re.compile(
    r"per|pers|person|(?:sur|first.?|last.?)name|loc|gpe|city|town|country|org|organi[sz]ation|company",
    re.IGNORECASE,
)


@cache
def is_proper_label(label: str) -> bool:
    return _PROPER_LABEL.fullmatch(label) is not None


def differ_freely_in_case(terms: list[Term], phrase: str) -> bool:
    """A quick test that some terms are a phrase but for their case, and that no rule here minds that."""
    lower = phrase.lower()
    for term in terms:
        if term.text.lower() != lower or term.cased or is_proper_label(term.label) or is_acronym(term.text):
            return False
    return len(phrase) > _LONGEST_VERY_COMMON


def check_own_case(pairs: list[Pair]) -> None:
    """Words are compared as far as the shorter goes, since an ending may differ. That is in lower case."""
    for pair in pairs:
        ours, theirs = ([char.isupper() for char in part.text if char.isalpha()] for part in pair)
        shared = min(len(ours), len(theirs))
        if shared and (ours[:shared] != theirs[:shared] or any(theirs[shared:])):
            raise Mismatch("the term is marked to match only in its own case")


class CaseRules:
    """The rules for the terms that are not marked. Each raises `Mismatch` if it rules a phrase out."""

    def __init__(self, terms: list[Term], language: str) -> None:
        self._terms, self._language = terms, language
        if len(terms) >= _LONG_LIST:  # it needs these almost at once, and a server's first text would wait
            lexicon.per_million("", language)
            _ = self._labels_in_capitals

    def check_name(self, term: Term, phrase: str, style: Style) -> None:
        """A capitalised term matches in lower case, unless it is plainly a name and the phrase a word."""
        if term.cased or not (phrase.islower() and term.text.istitle()):
            return
        if len(phrase) <= _LONGEST_VERY_COMMON and self._is_common(phrase, _VERY_COMMON):
            raise Mismatch("the term is capitalised, and in lower case it is a very common word")
        is_proper = style != Style.LOWER and is_proper_label(term.label)
        if is_proper and all(lexicon.is_word(word, self._language) for word in phrase.split()):
            raise Mismatch(f"a name of the label {term.label} keeps its capitals where it is also a word")

    def check_acronym(self, term: Term, phrase: str, pairs: list[Pair], style: Style) -> bool:
        """Whether a phrase is the acronym with its capitals, and not just a spelling that is allowed."""
        pairs = [pair for pair in pairs if "&" not in (pair[0].text, pair[1].text)] or pairs
        ours, theirs = ("".join(pair[side].text for pair in pairs) for side in (0, 1))
        if style == Style.CAPITALS and theirs in (ours, ours.upper() + "S"):
            if self._is_common(theirs, _VERY_COMMON if self._may_be_typed_word(term) else _COMMON):
                raise Mismatch("it is a common word, and the text around it is all in capitals")
            return True
        if _is_same_acronym(ours, theirs):
            return True
        one, other = pairs[-1][0].text, pairs[-1][1].text
        if ("S" in (one[-1], other[-1]) and len(one) != len(other)) or len(other) > len(one) + 1:
            raise Mismatch("an acronym's plural has a small s, and no other ending")
        has_mark = " " in phrase or "&" in phrase or not phrase[0].isalnum()
        for word in phrase.split() if has_mark else [theirs]:
            if word.isalpha() and not self._may_lose_capitals(term, word):
                raise Mismatch(
                    f'an acronym keeps its capitals where it could be another word, as "{word}" is'
                )
        return False

    def heeds_capitals(self, phrase: str) -> bool:
        """Whether a phrase in capitals may be a word, or an acronym's plural, that only looks like one."""
        letters = phrase.replace(".", "").replace("-", "")
        is_plural = letters.endswith("S") and is_acronym(letters[:-1])
        return is_plural or (is_acronym(letters) and lexicon.is_word(letters.lower(), self._language))

    def _may_lose_capitals(self, term: Term, word: str) -> bool:
        if len(word) < _SHORTEST_FREE:
            return False
        if not lexicon.is_word_or_name(word, self._language):
            return True
        return self._may_be_typed_word(term) and not self._is_common(word, _VERY_COMMON)

    def _is_common(self, word: str, least: float) -> bool:
        """Whether a word is used at least so often. Where nobody has counted, short words pass for common."""
        if not lexicon.is_word(word.lower(), self._language):
            return False
        uses = lexicon.per_million(word, self._language)
        if uses is None:
            return least < _VERY_COMMON and len(word) <= _SHORTEST_FREE
        return uses >= least

    def _may_be_typed_word(self, term: Term) -> bool:
        """Whether a short term may be an ordinary word typed in capitals, as HOSE is beside ENGINE."""
        name = (term.name or term.text).split()
        abbreviates = term.text not in name and len(term.name or "") > 2 * len(term.text)
        return term.text.isupper() and not abbreviates and term.label in self._labels_in_capitals

    @cached_property
    def _labels_in_capitals(self) -> set[str]:
        """The labels that have, in capitals, ordinary words that are too long to be an acronym."""
        labels = set()
        for term in self._terms:
            if term.label not in labels and term.text.isupper() and not (term.cased or is_acronym(term.text)):
                words = term.text.lower().split()
                if all(lexicon.is_word(word, self._language) for word in words):
                    labels.add(term.label)
        return labels


def _is_same_acronym(ours: str, theirs: str) -> bool:
    """In the same case, singular or plural. A longer one may be all in capitals: mTOR, MTOR."""
    if len(ours) > 3 and not ours.endswith("s") and theirs == ours.upper():
        return True
    return theirs in (ours, ours + "s") or (len(theirs) > 2 and ours == theirs + "s")
