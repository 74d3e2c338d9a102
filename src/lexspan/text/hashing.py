"""Words as numbers, so that a block of text can be looked up with a few array operations.

A string's hash is a polynomial in its characters, modulo 2**64. The hash of two strings in a row follows
from theirs and from the first one's length, so running sums give the hash of any span in constant time.
"""

import threading
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexspan.text.folding import fold
from lexspan.text.words import Ints, Words, code_points

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64
_WORDS, _SLOTS = 2**17, 2**18
_FEW = 64  # words, for which Python is quicker than NumPy


def powers(most: int) -> tuple[Hashes, Hashes]:
    """The powers of the base and of its inverse, from the zeroth to past `most`."""
    return _powers(max(most.bit_length(), 12))


@cache
def _powers(bits: int) -> tuple[Hashes, Hashes]:
    ups, downs = (np.full(2**bits, base, np.uint64) for base in (_BASE, pow(_BASE, -1, 2**64)))
    ups[0] = downs[0] = 1
    return ups.cumprod(), downs.cumprod()


def hash_spans(codes: Ints, starts: Ints, ends: Ints) -> Hashes:
    ups, downs = powers(len(codes) + 1)
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.add.accumulate(codes.view(np.uint64) * ups[1 : len(codes) + 1], out=sums[1:])
    return (sums.take(ends) - sums.take(starts)) * downs.take(starts)


def hash_strings(strings: list[str]) -> tuple[Hashes, Ints]:
    """Each string's hash and length."""
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    ends = np.add.accumulate(lengths)
    return hash_spans(code_points("".join(strings)), ends - lengths, ends), lengths


class Described(NamedTuple):
    """What a `WordTable` says of a text's words."""

    table: Hashes
    """A row for each distinct word."""
    places: Ints
    """The place of each word of the text in the table."""

    def value(self, number: int) -> Hashes:
        """One value of every word."""
        return self.table.ravel()[number:].take(self.places * self.table.shape[1])

    def values(self, words: Ints) -> Hashes:
        """(values, words): every value of some words."""
        return self.table.take(self.places.take(words), axis=0).T.copy()


class WordTable:
    """A function of words, applied to whole blocks. It is called only for words that it has not seen lately.

    The function gives a row of `width` numbers for each word. Threads may share the table. Words that
    share one of its `slots` push each other out, so many words need many more slots.
    """

    def __init__(self, function: Callable[[list[str]], Hashes], width: int, slots: int = _SLOTS) -> None:
        self._function, self._width, self._lock = function, width, threading.Lock()
        self._slot_bits = (max(slots, _SLOTS) - 1).bit_length()
        self._shift = np.array(64 - self._slot_bits, np.uint64)
        self._clear(_WORDS)

    def _clear(self, room: int) -> None:
        # Words stand in the order of first sight, which keeps the frequent ones together in memory.
        self._table = np.zeros((room, self._width), np.uint64)
        self._hashes = np.zeros(room, np.uint64)
        self._slots = np.zeros(
            2**self._slot_bits, np.int32
        )  # the place of the last word whose hash starts so
        self._used = 1  # place 0 is no word's

    def __call__(self, words: Words) -> Hashes:
        """Each word's row."""
        table, places = self.describe(words)
        return table.take(places, axis=0)

    def describe(self, words: Words) -> Described:
        """The same, for a caller that needs only some of it."""
        hashes = _word_hashes(words)
        with self._lock:
            if self._used + len(hashes) > len(self._hashes):
                self._clear(_WORDS + len(hashes))
            places = self._slots.take(self._slots_of(hashes)).astype(np.int64)
            unseen = (self._hashes.take(places) != hashes).nonzero()[0]
            if len(unseen):
                places[unseen] = self._add(words, unseen, hashes.take(unseen))
            return Described(self._table, places)

    def _add(self, words: Words, unseen: Ints, hashes: Hashes) -> Ints:
        """Put some words of a text in the table, each once, and return their places."""
        chosen, which = _distinct(hashes)
        new, hashes, text = unseen.take(chosen), hashes.take(chosen), words.text
        spans = zip(words.starts.take(new).tolist(), words.ends.take(new).tolist(), strict=True)
        first, stop = self._used, self._used + len(new)
        self._table[first:stop] = self._function([text[start:end] for start, end in spans])
        self._used, self._hashes[first:stop] = stop, hashes
        self._slots.put(self._slots_of(hashes), np.arange(first, stop))
        return first + which

    def _slots_of(self, hashes: Hashes) -> Ints:
        return (hashes >> self._shift).view(np.int64)


def _distinct(hashes: Hashes) -> tuple[Ints, Ints]:
    """A place of each distinct hash, and for each hash the number of its own among those."""
    if len(hashes) < _FEW and len(set(hashes.tolist())) == len(hashes):  # as in most single sentences
        each = np.arange(len(hashes))
        return each, each
    distinct, which = np.unique(hashes, return_inverse=True)
    chosen = np.empty(len(distinct), np.int64)
    chosen[which] = np.arange(len(hashes))
    return chosen, which


def _word_hashes(words: Words) -> Hashes:
    if words.hashes is None:
        words.hashes = hash_spans(words.codes, words.starts, words.ends)
    return words.hashes


_folded = WordTable(lambda words: hash_strings([fold(word) for word in words])[0][:, None], 1)


def word_keys(words: Words) -> Hashes:
    """The hash of each word without its case and accents. That of a hyphen, stop or apostrophe is 0."""
    return _folded.describe(words).value(0) if words.keys is None else words.keys
