"""The keys under which words, and spans of words, are looked up. They are coarse: `spelling` has the last word.

A span has three, each the hash of its words written together:

- the letters as they stand, which finds PowerBI for "Power BI";
- the same with the last word cut to its stem, which finds "beta-blockers" for "betablocker";
- every word in its base form, which finds "infecciones urinarias" for "infección urinaria".
"""

import re
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from lexspan.terms.matching.surroundings import without_dose
from lexspan.text.folding import fold, normalize
from lexspan.text.hashing import Hashes, WordTable, hash_strings, powers
from lexspan.text.inflection import inflection
from lexspan.text.names import ROMAN_NUMERALS, words_for_and
from lexspan.text.words import Ints, Words

KEYS = 3
_CARRIED = [0, 0, 2]  # the key that each one goes on from, when a span grows: only a last word is a stem
# Where a name may be written apart or together: Power|BI, IL|2, TNF|α.
SEAM = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])|(?<=[a-zA-Z])(?=[α-ω])")


class Spans(NamedTuple):
    """Spans of words that grow a word at a time. `words` is what a `Keyer` gives."""

    first: Ints
    last: Ints
    keys: Hashes
    """(spans, KEYS)"""
    shifts: Hashes
    """(spans, KEYS): what the hashes of the next word are multiplied by."""

    @classmethod
    def of(cls, words: Hashes, first: Ints) -> "Spans":
        rows = words if len(first) == len(words) else words.take(first, axis=0)
        return cls(first, first, rows[:, :KEYS], rows[:, KEYS:])

    def grow(self, words: Hashes, which: Ints) -> "Spans":
        """Some of the spans, each with the next word."""
        last, shifts = self.last[which] + 1, self.shifts[which]
        rows = words.take(last, axis=0)
        keys = self.keys[which].take(_CARRIED, axis=1) + shifts * rows[:, :KEYS]
        return Spans(self.first[which], last, keys, shifts * rows[:, KEYS:])


class Keyer:
    """Makes the keys of a list's words or, given the `openings` of those, of a text's words."""

    def __init__(self, language: str, openings: Set[str] | None = None) -> None:
        self._inflection, self._openings = inflection(language), openings
        # The possessive s counts for nothing.
        self._bases = ROMAN_NUMERALS | dict.fromkeys(words_for_and(language), "&") | {"s": ""}
        self._table = WordTable(self._rows, 2 * KEYS)

    def __call__(self, words: Words) -> Hashes:
        """(words, 2 * KEYS): each word's keys, and then its shifts."""
        rows = self._table(words)
        words.keys = rows[:, 0]
        return rows

    def _rows(self, words: list[str]) -> Hashes:
        # A long text has many thousands of new words, so each step takes them all at once.
        letters = [word.lower() if word.isascii() and word.isalnum() else fold(word) for word in words]
        lower = [word.lower() if word.isascii() else normalize("NFC", word.lower()) for word in words]
        if self._openings is not None:
            lower = [word if word.isalpha() or word.isdigit() else without_dose(word) for word in lower]
        stems, bases = self._inflection.rough_keys(lower, self._openings)
        bases = list(map(self._bases.get, letters, bases))
        hashes, lengths = hash_strings(letters + stems + bases)
        shifts = powers(int(lengths.max()))[0].take(lengths)
        return np.vstack([hashes.reshape(KEYS, -1), shifts.reshape(KEYS, -1)[_CARRIED]]).T
