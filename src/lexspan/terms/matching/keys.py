"""The keys under which spans of words are looked up. They are coarse: `spelling` has the last word.

A span has three, each the hash of its words written together:

- the letters as they stand, which finds PowerBI for "Power BI";
- the same with the last word cut to its stem, which finds "beta-blockers" for "betablocker";
- every word in its base form, which finds "infecciones urinarias" for "infección urinaria".
"""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from lexspan.terms.matching.surroundings import without_dose
from lexspan.text.folding import fold, normalize
from lexspan.text.hashing import Described, Hashes, hash_strings, powers
from lexspan.text.inflection import inflection
from lexspan.text.names import ROMAN_NUMERALS, words_for_and
from lexspan.text.words import Ints

KEYS = 3
LETTERS, STEM, BASE = range(KEYS)
WORD_VALUES = 2 * KEYS  # a word's keys, and what they multiply the keys of the next word by


class Spans(NamedTuple):
    """Spans of words that grow a word at a time. The words are described by a `Keyer`."""

    first: Ints
    last: Ints
    keys: Hashes
    """(KEYS, spans)"""
    shifts: Hashes
    """(KEYS, spans): what the keys of the next word are multiplied by."""

    @classmethod
    def of(cls, words: Described, first: Ints) -> "Spans":
        values = words.values(first)
        return cls(first, first, values[:KEYS], values[KEYS:WORD_VALUES])

    def grow(self, words: Described, which: Ints) -> "Spans":
        """Some of the spans, each with the next word."""
        last, shifts = self.last.take(which) + 1, self.shifts.take(which, axis=1)
        keys, values = self.keys.take(which, axis=1), words.values(last)
        keys[STEM] = keys[LETTERS]  # only the last word is cut to its stem
        keys += shifts * values[:KEYS]
        shifts *= values[KEYS:WORD_VALUES]
        return Spans(self.first.take(which), last, keys, shifts)


class Keyer:
    """Makes the keys of a list's words or, given the `openings` of those, of a text's words."""

    def __init__(self, language: str, openings: Set[str] | None = None) -> None:
        self._inflection, self._openings = inflection(language), openings
        # The possessive s counts for nothing.
        self._bases = ROMAN_NUMERALS | dict.fromkeys(words_for_and(language), "&") | {"s": ""}

    def __call__(self, words: list[str]) -> Hashes:
        """(WORD_VALUES, words). A long text has thousands of new words, so each step takes them at once."""
        lower = list(map(str.lower, words))
        letters, folded = lower.copy(), lower.copy()
        for at in [at for at, word in enumerate(words) if not (word.isascii() and word.isalpha())]:
            if words[at].isascii() and words[at].isdigit():
                continue
            letters[at] = fold(words[at])
            lower[at] = normalize("NFC", lower[at] if self._openings is None else without_dose(lower[at]))
            folded[at] = fold(lower[at])
        for at in [at for at, word in enumerate(words) if word[-1] == "s" and word[:-1].isupper()]:
            lower[at] = lower[at][:-1]  # an acronym's plural, which no stemmer knows
        stems, bases = self._inflection.rough_keys(lower, folded, self._openings)
        hashes, lengths = hash_strings([*letters, *stems, *map(self._bases.get, letters, bases)])
        shifts = powers(int(lengths.max()))[0].take(lengths).reshape(KEYS, -1)
        shifts[STEM] = shifts[LETTERS]
        return np.concatenate([hashes.reshape(KEYS, -1), shifts])
