"""When a phrase of the text is a spelling of a term.

Both are split into parts, and the parts are paired from left to right. A pair is one word in two spellings,
or a word that one side writes together and the other apart. `case` then judges the capitals.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from lexspan.text import lexicon
from lexspan.text.folding import ACCENTS, TRADEMARK, fold, normalize
from lexspan.text.inflection import inflection, write_out_umlauts
from lexspan.text.names import ROMAN_NUMERALS, Name, Part, is_possessive, split, words_for_and
from lexspan.text.segments import TITLES
from lexspan.text.words import is_unspaced

_SHORTEST_WITHOUT_ACCENTS = 4  # letters in a name that may drop its accents: té is not te
_ACCENTED = re.compile(f".[{ACCENTS}]+")
_INNER_HYPHEN = re.compile("-(?<=[a-z0-9]-)(?=[a-z0-9])")
_HANGUL = re.compile("[\u1100-\u11ff]")

Pair = tuple[Part, Part]
"""A word of the term, and the phrase's spelling of it."""

_split = lru_cache(2**12)(split)


class Mismatch(Exception):
    """The phrase is another name. The message says why."""


class Difference(NamedTuple):
    """How a phrase differs from a term that it spells."""

    pairs: list[Pair]
    in_form: bool = False
    """By inflection, or by another spelling of a word."""
    in_accents: bool = False


def compare(term: str, phrase: str, language: str) -> Difference:
    """How a phrase differs from a term, whatever their case. Raises `Mismatch` if it is another name."""
    ours, theirs = _split(term), _split(phrase)
    _check_signs(ours, theirs)
    pairs = _Pairing(ours, theirs, language).pairs()
    in_form = any(one.folded != other.folded for one, other in pairs)
    in_accents = not (term.isascii() and phrase.isascii()) and _differ_in_accents(pairs)
    return Difference(pairs, in_form, in_accents)


def differs_in_case_or_hyphens(term: str, phrase: str) -> bool:
    """A quick test for phrases in which `compare` would find no difference that counts."""
    if len(term) != len(phrase) or not (term.isascii() and phrase.isascii()):
        return term.lower() == phrase.lower()
    ours, theirs = term.lower(), phrase.lower()
    return ours == theirs or _INNER_HYPHEN.sub(" ", ours) == _INNER_HYPHEN.sub(" ", theirs)


def inflects_last_word(term: str, phrase: str, language: str) -> bool:
    """A quick test for the commonest difference that `compare` would allow."""
    our_head, _, ours = term.lower().rpartition(" ")
    their_head, _, theirs = phrase.lower().rpartition(" ")
    are_plain = (ours + theirs).isascii() and ours.isalpha() and theirs.isalpha()
    return our_head == their_head and ours != theirs and are_plain and inflection(language).same(ours, theirs)


def _check_signs(term: Name, phrase: Name) -> None:
    """A separator at an end belongs to the name, as in .NET and Rh-. A trademark sign may be left out."""
    if term.lead != phrase.lead or phrase.tail not in (term.tail, term.tail.strip(f" {TRADEMARK}")):
        raise Mismatch("they differ in a sign at the start or the end")


def _differ_in_accents(pairs: list[Pair]) -> bool:
    """One side may leave its accents out, but may not have other ones."""
    alike = [pair for pair in pairs if pair[0].folded == pair[1].folded]
    ours, theirs = (_accented("".join(pair[side].text for pair in alike)) for side in (0, 1))
    if ours == theirs:
        return False
    if any(
        _accented(one.text) and _accented(other.text) not in ([], _accented(one.text)) for one, other in alike
    ):
        raise Mismatch("they have different accents")
    if sum(len(one.folded) for one, _ in pairs) < _SHORTEST_WITHOUT_ACCENTS:
        raise Mismatch("so short a name must keep its accents")
    return True


def _accented(text: str) -> list[str]:
    return _ACCENTED.findall(text.casefold().replace("i\u0307", "i"))  # the dot of İ is a matter of case


class _Pairing:
    """Pairs the parts of a term with those of a phrase."""

    def __init__(self, term: Name, phrase: Name, language: str) -> None:
        # The parts that are left, last first, so that the next is popped.
        self._ours, self._theirs = term.parts[::-1], phrase.parts[::-1]
        self._language, self._pairs = language, list[Pair]()
        self._same_letters = term.folded == phrase.folded

    def pairs(self) -> list[Pair]:
        while self._ours and self._theirs:
            self._skip_possessive()
            one, other = self._ours.pop(), self._theirs.pop()
            if self._pairs:
                self._check_gap(one, other)
            self._pairs.append(self._complete(one, other))
        if self._ours or self._theirs:
            raise Mismatch("they have different words")
        return self._pairs

    def _skip_possessive(self) -> None:
        """Inside a name, one side may lack the other's 's: Crohn's disease, Crohn disease."""
        for own, others in ((self._ours, self._theirs), (self._theirs, self._ours)):
            if len(own) > 1 and is_possessive(own[-1]) and others[-1].folded != "s":
                own.pop()

    def _complete(self, one: Part, other: Part) -> Pair:
        """Add the next parts to the shorter side, until both spell the same word."""
        if self._is_same_word(one, other):
            return one, other
        ours, theirs, is_same = [one], [other], False
        while not is_same:
            shorter, rest = (
                (ours, self._ours) if len(one.folded) < len(other.folded) else (theirs, self._theirs)
            )
            if not rest:
                raise Mismatch(f'"{_shown(other)}" is no form of "{_shown(one)}"')
            shorter.append(rest.pop())
            one, other = _together(ours), _together(theirs)
            is_same = self._is_same_word(one, other)
        for before, part in pairwise(ours):
            if not self._term_may_close(before, part, other):
                raise Mismatch(f'"{_shown(other)}" is a word of its own')
        for before, part in pairwise(theirs):
            if not self._phrase_may_open(before, part, one):
                raise Mismatch(f'the term has "{_shown(one)}" as one word')
        return one, other

    def _is_same_word(self, one: Part, other: Part) -> bool:
        if one.folded == other.folded or self._same_letters:
            return one.folded == other.folded
        if words_for_and(self._language).issuperset((one.folded, other.folded)):
            return bool(self._pairs and self._ours)
        if one.folded[:1].isdecimal() or other.folded[:1].isdecimal():
            if self._is_numeral(one, other) or self._is_numeral(other, one):
                return True
            if one.folded[-1:].isdecimal() or other.folded[-1:].isdecimal():
                return False
        if _is_acronym_plural(one, other) or _is_acronym_plural(other, one):
            return True
        ours, theirs = one.word, other.word
        if not (ours + theirs).isascii() and fold(write_out_umlauts(ours)) == fold(write_out_umlauts(theirs)):
            return True
        return inflection(self._language).same(ours, theirs)

    def _is_numeral(self, roman: Part, number: Part) -> bool:
        """A lone I, V or X is mostly something else, so it counts only where a number would stand."""
        is_first, is_last = not self._pairs, not self._ours
        if ROMAN_NUMERALS.get(roman.folded) != number.folded or (is_first and is_last):
            return False
        if len(roman.folded) > 1:
            return True
        return not is_first and bool(roman.gap) and (roman.text.isupper() or not is_last)

    def _check_gap(self, one: Part, other: Part) -> None:
        """Both sides have a gap before these parts. That of the phrase must not part two names."""
        before = self._pairs[-1][1]
        if one.gap == other.gap:
            return
        between_words = before.folded[-1:].isalnum() and other.folded[:1].isalnum()
        if " -" in other.gap and "-" not in one.gap and between_words:
            raise Mismatch("a dash parts the words")
        if "." in other.gap and "." not in one.gap and not self._is_inner_stop(before, other):
            raise Mismatch("a full stop parts the words")
        if before.folded.isdecimal() and other.folded.isdecimal() and ("." in one.gap) != ("." in other.gap):
            raise Mismatch("they have different numbers")
        if "'" in other.gap and "'" not in one.gap and not other.gap.startswith("' "):
            raise Mismatch("an apostrophe parts the words")
        if " " in other.gap and not one.gap and not self._may_part_seam(one, other):
            raise Mismatch("the term has them as one word")

    def _is_inner_stop(self, before: Part, part: Part) -> bool:
        """Whether a stop lies inside a name: E. coli, St. John, Node.js."""
        if part.gap == "." and part.text.isalpha() and not self._is_word(part):
            return True
        return (len(before.folded) == 1 and before.text.isalpha()) or before.text.title() in TITLES

    def _may_part_seam(self, one: Part, other: Part) -> bool:
        """Whether the phrase may have a space where the term has none: "Power BI", but not "in design"."""
        our_last, their_last = self._pairs[-1]
        if _HANGUL.match(one.text):
            return False
        if not (our_last.text.isalpha() and one.text.isalpha()) or is_unspaced(one.text[0]):
            return True
        keeps_capitals = their_last.text == our_last.text and not other.text.islower()
        return keeps_capitals or not (self._is_word(their_last) and self._is_word(other))

    def _term_may_close(self, before: Part, part: Part, closed: Part) -> bool:
        """Whether the phrase may write together what the term has apart."""
        if before.folded[-1:].isdecimal() and part.folded[:1].isdecimal():
            return False
        if part.gap in ("", "-") or is_possessive(part):
            return True
        return (len(before.folded) == 1 and part.gap == ".") or not self._is_word(closed)

    def _phrase_may_open(self, before: Part, part: Part, closed: Part) -> bool:
        """Whether the phrase may write apart what the term has together."""
        if before.folded[-1:].isdecimal() and part.folded[:1].isdecimal():
            return False
        if part.gap in ("", "-", "- "):  # the last is a word that was broken at a line's end
            return True
        if part.gap == ".":
            return len(before.folded) == 1 or not self._is_word(part)
        if is_possessive(part):  # "Down's syndrome" is Downs syndrome, but "patient's" is no plural
            return bool(self._theirs) or not (self._is_word(closed) or before.text.isupper())
        return part.gap == "'" and not self._is_word(closed)

    def _is_word(self, part: Part) -> bool:
        return lexicon.is_word(part.word, self._language)


def _is_acronym_plural(one: Part, plural: Part) -> bool:
    """CTs. The rules for ordinary words ask for three letters."""
    return len(one.text) > 1 and one.text.isupper() and plural.text in (one.text + "s", one.text + "S")


def _together(parts: list[Part]) -> Part:
    gaps, texts, folded = zip(*parts, strict=True)
    return Part(gaps[0], "".join(texts), "".join(folded))


def _shown(part: Part) -> str:
    return normalize("NFC", part.text)
