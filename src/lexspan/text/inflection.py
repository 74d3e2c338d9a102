"""When two words are forms of one word: singular and plural, cases, British and American.

Every function takes words in lower case, in Unicode's composed form.
"""

import re
from functools import cache, lru_cache

from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

from lexspan.text import lexicon
from lexspan.text.folding import fold
from lexspan.text.lexicon import ENGLISH

_LONGEST_WORD = 100  # characters; anything longer is no word that inflects
_CACHED_WORDS = 2**16


class Inflection:
    """English plurals and spellings. They also serve the Latin words in a language that has no rules here."""

    def stem(self, word: str) -> str:
        """A quick and rough key that a word's regular forms share, with some other words."""
        folded = fold(word)
        return folded[:2] + folded[2:].rstrip("seiy")

    def base(self, word: str) -> str:
        """A key that a word's forms share, the irregular ones too. It is not always a word."""
        folded = fold(word) if word.isascii() else fold(write_out_umlauts(word))
        return _american(_singular(BRITISH_ENGLISH_SPELLINGS.get(folded, folded)))

    def key(self, word: str) -> str:
        """Like `base`, but seldom shared with another word."""
        return self.base(word)

    def same(self, one: str, other: str) -> bool:
        """Whether two different words are forms of one."""
        shorter, longer = sorted((fold(one), fold(other)), key=len)
        if longer == shorter + "e" and longer not in BRITISH_ENGLISH_SPELLINGS:  # alike only in their base
            return False
        return self.base(one) == self.base(other) or _singular(shorter) == _singular(longer)


class Stemmed(Inflection):
    """A language's dictionary decides for the words that it holds, and its stemmer for the others."""

    _SHORTEST_STEM = 3
    _LONGEST_ENDING = 2  # of the shorter of two words that only the stemmer knows

    def __init__(self, language: str) -> None:
        self._language = language
        self._stem = lexicon.stemmer(language) or str
        self._lemmas = lru_cache(_CACHED_WORDS)(self._find_lemmas)

    def stem(self, word: str) -> str:
        if len(word) > _LONGEST_WORD or not word.isprintable():
            return fold(word)
        # A stemmer cuts some forms shorter than others, so it cuts until they meet.
        while (stem := fold(self._stem(word))) != word and len(stem) >= self._SHORTEST_STEM:
            if len(stem) >= len(word) and word == fold(word):
                break
            word = stem
        return fold(word)

    def base(self, word: str) -> str:
        return self.stem((self._lemmas(word) or [word])[-1])

    def key(self, word: str) -> str:
        lemmas = self._lemmas(word)
        return fold(lemmas[-1]) if lemmas else self.stem(word)

    def same(self, one: str, other: str) -> bool:
        lemmas = self._lemmas(one), self._lemmas(other)
        if all(lemmas):
            return opening(one) == opening(other) and not set(lemmas[0]).isdisjoint(lemmas[1])
        if min(len(one), len(other)) <= self._SHORTEST_STEM:
            return False
        shorter, longer = sorted((fold(one), fold(other)), key=len)
        keeps_stem = shorter[: max(len(shorter) - self._LONGEST_ENDING, self._SHORTEST_STEM)] in longer
        return keeps_stem and (self.base(one) == self.base(other) or self.stem(one) == self.stem(other))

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
    return fold(word)[:3]


_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


def write_out_umlauts(word: str) -> str:
    return word.translate(_UMLAUTS)


# The endings of a plural and of its singular. The dictionary says which words really have them.
_IRREGULAR = [
    ("a", ("um", "on")),
    ("i", ("us",)),
    ("ae", ("a",)),
    ("ices", ("ex", "ix")),
    ("ves", ("f", "fe")),
    ("ses", ("s",)),
    ("men", ("man",)),
    ("ren", ("",)),
    ("ice", ("ouse",)),
    ("eet", ("oot",)),
    ("eeth", ("ooth",)),
    ("eese", ("oose",)),
]
_IRREGULAR_ENDINGS = tuple(plural for plural, _ in _IRREGULAR)


def _singular(word: str) -> str:
    """What an English noun and its plural share."""
    if len(word) < 3 or not word.endswith(("s", "e", *_IRREGULAR_ENDINGS)) or not word.isprintable():
        return word
    lemmas = lexicon.lemmas(ENGLISH)
    if word.endswith(_IRREGULAR_ENDINGS) and (lemma := lemmas.get(word)):
        for plural, singulars in _IRREGULAR:
            if word.endswith(plural) and lemma in [word.removesuffix(plural) + one for one in singulars]:
                word = lemma
                break
    if word.endswith("sis") and len(word) > 5:
        word = word[:-2] + "es"
    if word.endswith("s") and _has_plural_s(word):
        word = word[:-1]
    if word.endswith("e") and len(word) > 3 and not lexicon.is_word_or_name(word, ENGLISH):
        # No word ends so: the e is what is left of -ies or -es.
        if word[-2] == "i":
            return word[:-2] + "y"
        if word[-2] in ("sxzhlnrdo" if len(word) > 5 else "sxzh"):
            return word[:-1]
    return word


def _has_plural_s(word: str) -> bool:
    stem, lemmas = word[:-1], lexicon.lemmas(ENGLISH)
    if len(stem) < 3 or stem[-1] == "s" or not stem[-1].isalpha():
        return False
    if stem[-1] in "ui":  # menus, but virus
        return lemmas.get(word) == stem
    if lemmas.get(word) == word:  # a dictionary form: news, atlas, but also glasses and drops
        return stem[-1] == "e" or (len(stem) > 3 and lemmas.get(stem) is not None)
    return True


# The library's list has the everyday words. These are the patterns of the technical ones.
_BRITISH = re.compile(
    r"(?P<e>[ao]e(?!ing$)(?=[a-z]{3})|(?<=...)oe(?=a))|(?P<o>(?<=...)ou(?=r))|(?P<er>(?<=..[bt])re?$)"
    r"|(?P<z>(?<=...[iy])s(?=ed$|ing$|er$|ation))|(?P<f>(?<=sul)ph)|(?P<k>(?<=leu)c(?=[oa]))"
)
_MAY_BE_BRITISH = re.compile(r"[ao]e|our|[bt]re?$|[iy]s[eia]|sulph|leuc")


def _american(word: str) -> str:
    if not _MAY_BE_BRITISH.search(word):
        return BRITISH_ENGLISH_SPELLINGS.get(word, word)
    return _BRITISH.sub(lambda found: found.lastgroup or "", BRITISH_ENGLISH_SPELLINGS.get(word, word))
