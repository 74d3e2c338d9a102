"""Words as numbers, so that a block of text can be looked up with a few array operations.

A string's hash is a polynomial in its characters, modulo 2**64. The hash of two strings in a row follows
from theirs and from the first one's length, so running sums give the hash of any span in constant time.
"""

import threading
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lexspan.text.folding import fold
from lexspan.text.words import Ints, Words, code_points

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64
_SLOT_BITS = 17


def powers(most: int) -> tuple[Hashes, Hashes]:
    """The powers of the base from the first on, and those of its inverse from the zeroth, past `most`."""
    return _powers(max(most.bit_length(), 12))


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    ups, downs = (np.full(2**bits, base, np.uint64) for base in (_BASE, pow(_BASE, -1, 2**64)))
    downs[0] = 1
    return ups.cumprod(), downs.cumprod()


def hash_spans(codes: Ints, starts: Ints, ends: Ints) -> Hashes:
    ups, downs = powers(len(codes))
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(codes.view(np.uint64) * ups[: len(codes)], out=sums[1:])
    return (sums.take(ends) - sums.take(starts)) * downs.take(starts)


def hash_strings(strings: list[str]) -> tuple[Hashes, Ints]:
    """Each string's hash and length."""
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    ends = lengths.cumsum()
    return hash_spans(code_points("".join(strings)), ends - lengths, ends), lengths


class WordTable:
    """A function of words, applied to whole blocks. It is called only for words that it has not seen lately.

    The function gives a row of `width` numbers for each word. Threads may share the table.
    """

    def __init__(self, function: Callable[[list[str]], Hashes], width: int) -> None:
        self._function, self._lock = function, threading.Lock()
        self._hashes = np.zeros(2**_SLOT_BITS, np.uint64)
        self._rows = np.zeros((2**_SLOT_BITS, width), np.uint64)

    def __call__(self, words: Words) -> Hashes:
        hashes = _word_hashes(words)
        slots = (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        with self._lock:
            rows = self._rows.take(slots, axis=0)
            unseen = np.flatnonzero(self._hashes.take(slots) != hashes)
            if len(unseen):
                _, firsts, places = np.unique(hashes[unseen], return_index=True, return_inverse=True)
                new = unseen[firsts]
                spans = zip(words.starts[new].tolist(), words.ends[new].tolist(), strict=True)
                made = self._function([words.text[start:end] for start, end in spans])
                rows[unseen] = made[places]
                self._hashes[slots[new]] = hashes[new]
                stored = self._hashes[slots[new]] == hashes[new]  # two new words may want one slot
                self._rows[slots[new[stored]]] = made[stored]
        return rows


def _word_hashes(words: Words) -> Hashes:
    if words.hashes is None:
        words.hashes = hash_spans(words.codes, words.starts, words.ends)
    return words.hashes


_folded = WordTable(lambda words: hash_strings([fold(word) for word in words])[0][:, None], 1)


def word_keys(words: Words) -> Hashes:
    """The hash of each word without its case and accents. That of a hyphen, stop or apostrophe is 0."""
    return _folded(words)[:, 0]
