"""When two words are forms of one word: singular and plural, cases, British and American.

Every function takes words in lower case, in Unicode's composed form.
"""

import re
from collections.abc import Set
from functools import cache, lru_cache

from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

from lexspan.text import lexicon
from lexspan.text.folding import fold
from lexspan.text.lexicon import ENGLISH

RoughKeys = tuple[list[str], list[str]]

_LONGEST_WORD = 100  # characters; anything longer is no word that inflects
_CACHED_WORDS = 2**16
_OPENING = 3  # letters


class Inflection:
    """English plurals and spellings. They also serve the Latin words in a language that has no rules here."""

    def key(self, word: str) -> str:
        """What a word's forms share, and seldom another word. It is not always a word."""
        return _singular(_american(fold(write_out_umlauts(word))))

    def same(self, listed: str, written: str) -> bool:
        """Whether two different words are forms of one."""
        shorter, longer = fold(listed), fold(written)
        if len(shorter) > len(longer):
            shorter, longer = longer, shorter
        if len(shorter) > 2 and longer == shorter + "s" and shorter[-1].isalpha() and shorter[-1] != "s":
            if not _is_dictionary_form(longer):
                return True
            # The dictionary has "drops" as well as "news" and "virus".
            return _is_known(shorter) and (len(shorter) > 3 or longer == fold(written))
        if len(shorter) > 2 and longer == shorter + "es" and shorter[-1] in "sxz":
            return True
        if not (shorter.endswith("s") or longer.endswith("s")):
            return _unusual_base(listed) == _unusual_base(written)
        return self.key(listed) == self.key(written) or _singular(shorter) == _singular(longer)

    def rough_keys(self, words: list[str], folded: list[str], openings: Set[str] | None) -> RoughKeys:
        """Two quick keys for each word, which other words may share: its stem and its base form.

        Words that are the `same` have one of them in common. The second serves the irregular forms, and
        need be right only for the words with one of the `openings`, if those are given.
        """
        stems = _stems(folded)
        bases, unusual = stems.copy(), _may_be_unusual(words)
        for at, base in zip(unusual, _stems([_unusual_base(words[at]) for at in unusual]), strict=True):
            bases[at] = base
        return stems, bases


class Stemmed(Inflection):
    """A language's dictionary decides for the words that it holds, and its stemmer for the others."""

    _SHORTEST_STEM = 3
    _LONGEST_ENDING = 2  # of the shorter of two words that only the stemmer knows

    def __init__(self, language: str) -> None:
        self._language = language
        self._snowball = lexicon.stemmer(language) or str
        self._lemmas = lru_cache(_CACHED_WORDS)(self._find_lemmas)

    def key(self, word: str) -> str:
        lemmas = self._lemmas(word)
        return fold(lemmas[-1]) if lemmas else self._stem(word)

    def same(self, listed: str, written: str) -> bool:
        one, other = sorted((listed, written), key=len)
        lemmas = self._lemmas(one), self._lemmas(other)
        if all(lemmas):
            are_alike = opening(one) == opening(other) or self._stem(one) == self._stem(other)
            return are_alike and not set(lemmas[0]).isdisjoint(lemmas[1])
        if len(one) <= self._SHORTEST_STEM or (lemmas[1] and len(one) < len(lemmas[1][-1])):
            return False  # a stump of a known word is no form of it
        has_same_stem = self._stem(one) == self._stem(other) or self._base(one) == self._base(other)
        return has_same_stem and any(
            self._keeps_most(fold(spell(one)), fold(spell(other))) for spell in (str, write_out_umlauts)
        )

    def _keeps_most(self, shorter: str, longer: str) -> bool:
        """A stemmer also joins words that are derived from one root, and those differ in more."""
        return shorter[: max(len(shorter) - self._LONGEST_ENDING, self._SHORTEST_STEM)] in longer

    def rough_keys(self, words: list[str], folded: list[str], openings: Set[str] | None) -> RoughKeys:
        stems = list(map(self._stem, words))
        # The dictionary is slow, and `same` heeds it only for words that open alike.
        return stems, [
            self._base(word) if openings is None or stem[:_OPENING] in openings else stem
            for word, stem in zip(words, stems, strict=True)
        ]

    def _stem(self, word: str) -> str:
        """A stemmer cuts some of a word's forms shorter than others, so it cuts again until they meet."""
        stem = fold(word)
        if len(word) > _LONGEST_WORD or not word.isprintable():
            return stem
        shorter = fold(self._snowball(word))
        while self._SHORTEST_STEM <= len(shorter) < len(stem):
            stem, shorter = shorter, fold(self._snowball(shorter))
        return stem

    def _base(self, word: str) -> str:
        return self._stem((self._lemmas(word) or [word])[-1])

    def _find_lemmas(self, word: str) -> list[str]:
        """A known word, its lemma, and that one's lemma, since the dictionary has one reading for each."""
        known, chain = lexicon.lemmas(self._language), [word]
        while len(chain) < 3 and word.isprintable():
            lemma = known.get(chain[-1]) or known.get(chain[-1].capitalize())
            if lemma is None:
                break
            chain.append(lemma.lower())
            if chain[-1] == chain[-2]:
                break
        return chain if len(chain) > 1 else []


@cache
def inflection(language: str) -> Inflection:
    has_rules = language != ENGLISH and (lexicon.stemmer(language) or lexicon.lemmas(language))
    return Stemmed(language) if has_rules else Inflection()


def opening(word: str) -> str:
    """The letters that a word must keep for the dictionary to be heeded: "went" is no form of "go" here."""
    return fold(word)[:_OPENING]


_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def write_out_umlauts(word: str) -> str:
    return word if word.isascii() else word.translate(_UMLAUTS)


# The endings of a plural and of its singular. The dictionary says which words really have them.
_IRREGULAR = [
    ("a", ("um", "on")),
    ("i", ("us",)),
    ("ae", ("a",)),
    ("ices", ("ex", "ix")),
    ("ves", ("f", "fe")),
    ("men", ("man",)),
    ("ren", ("",)),
    ("ice", ("ouse",)),
    ("eet", ("oot",)),
    ("eeth", ("ooth",)),
    ("eese", ("oose",)),
]
_IRREGULAR_ENDINGS = tuple(plural for plural, _ in _IRREGULAR)


def _stems(folded: list[str]) -> list[str]:
    """Words without the letters at their end that a regular plural may change."""
    return [stem if len(stem := word.rstrip("seiy")) > 2 else word[:2] for word in folded]


def _irregular_singular(word: str) -> str:
    if not (word.isascii() and word.endswith(_IRREGULAR_ENDINGS)):
        return word
    if (lemma := lexicon.lemmas(ENGLISH).get(word, word)) != word:
        for plural, singulars in _IRREGULAR:
            if word.endswith(plural) and lemma in [word.removesuffix(plural) + one for one in singulars]:
                return lemma
    return word


def _singular(word: str) -> str:
    """What an English noun and its plural share."""
    if len(word) < 3 or not word.isprintable():
        return word
    word = _irregular_singular(word)
    if word.endswith("ses") and lexicon.lemmas(ENGLISH).get(word) == word[:-2]:
        return word[:-2]
    if word.endswith("sis") and len(word) > 5:
        word = word[:-2] + "es"
    if word.endswith("s") and _has_plural_s(word):
        word = word[:-1]
    if word.endswith("e") and len(word) > 3 and not _is_known(word):
        # No word ends so: the e is what is left of -ies or -es.
        if word[-2] == "i":
            return word[:-2] + "y"
        if word[-2] in ("sxzhlnrdo" if len(word) > 5 else "sxzh"):
            return word[:-1]
    return word


def _has_plural_s(word: str) -> bool:
    stem = word[:-1]
    if len(stem) < 3 or stem[-1] == "s" or not stem[-1].isalpha():
        return False
    if stem[-1] in "ui":  # menus, but virus
        return lexicon.lemmas(ENGLISH).get(word) == stem
    if _is_dictionary_form(word):  # news, but also glasses and drops
        return stem[-1] == "e" or (len(stem) > 3 and _is_known(stem))
    return True


def _is_known(word: str) -> bool:
    return lexicon.is_word_or_name(word, ENGLISH)


def _is_dictionary_form(word: str) -> bool:
    return word.isprintable() and lexicon.lemmas(ENGLISH).get(word) == word


# The library lists the everyday words. These are the patterns of the technical ones: each group is named
# after its American spelling.
_BRITISH = re.compile(
    r"(?P<e>[ao]e(?!ing$)(?=[a-z]{3})|(?<=...)oe(?=a))|(?P<o>(?<=...)ou(?=r))|(?P<er>(?<=..[bt])re(?=s?$))"
    r"|(?P<z>(?<=...[iy])s(?=ed$|ing$|ers?$|ation))|(?P<f>(?<=sul)ph)|(?P<k>(?<=leu)c(?=[oa]))"
)
# The list takes "busses" for the American plural, which would part "buses" from "bus".
_AMERICAN = {word: other for word, other in BRITISH_ENGLISH_SPELLINGS.items() if not other.endswith("sses")}
_BRITISH_ENDINGS = ("bre", "bres", "tre", "tres", "sed", "sing", "ser", "sers")
_UNUSUAL_ENDINGS = _IRREGULAR_ENDINGS + _BRITISH_ENDINGS


def _has_british_letters(word: str) -> bool:
    return "ae" in word or "oe" in word or "our" in word or "isat" in word or "ulph" in word or "leuc" in word


def _american(word: str) -> str:
    word = _AMERICAN.get(word, word)
    if word.endswith(_BRITISH_ENDINGS) or _has_british_letters(word):
        return _BRITISH.sub(lambda found: found.lastgroup or "", word)
    return word


def _unusual_base(word: str) -> str:
    """A word without a British spelling, an umlaut or an irregular plural."""
    return _irregular_singular(_american(fold(write_out_umlauts(word))))


def _may_be_unusual(words: list[str]) -> list[int]:
    """The places of the few words that `_unusual_base` may change."""
    return [
        at
        for at, word in enumerate(words)
        if word.endswith(_UNUSUAL_ENDINGS)
        or _has_british_letters(word)
        or word in _AMERICAN
        or not word.isascii()
    ]
