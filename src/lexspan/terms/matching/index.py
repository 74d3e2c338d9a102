"""A coarse, fast search for terms: it finds every span that may be one, and `spelling` has the last word.

A span's key is a polynomial hash of its folded characters. Running sums give any span's key in constant
time, so a whole block of text is searched with a few array operations per word of the longest match.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lexspan.terms.matching.spelling import ENDING_LETTERS, fold
from lexspan.text.words import BLOCK, HYPHEN, CharTable, Ints, Words

Keys = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64


def _hash(char: str) -> int:
    return sum(ord(part) * pow(_BASE, at + 1, 2**64) for at, part in enumerate(fold(char))) % 2**64


_hashes = CharTable(_hash, np.uint64)
_shapes = CharTable(lambda char: 2 * len(fold(char)) + bool(fold(char).strip(ENDING_LETTERS)), np.uint8)


@cache
def _powers(bits: int) -> tuple[Keys, Keys]:
    """The first 2**bits powers of the base, and of its inverse."""
    ups, downs = (np.full(2**bits, base, np.uint64) for base in (_BASE, pow(_BASE, -1, 2**64)))
    return ups.cumprod(), downs.cumprod()


class _Keyed:
    """The keys of all spans of a text's words."""

    def __init__(self, words: Words) -> None:
        shapes, size = _shapes(words.codes), len(words.codes)
        places, sums = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.uint64)
        np.cumsum(shapes >> 1, out=places[1:])
        ups, downs = _powers(max(int(places[-1]).bit_length(), 12))
        np.cumsum(_hashes(words.codes) * ups.take(places[:-1]), out=sums[1:])
        stems = np.maximum.accumulate(np.arange(1, size + 1) * (shapes & 1)).take(words.ends - 1)
        self._starts, self._stems = words.starts, stems
        self._before, self._scale = sums.take(words.starts), downs.take(places.take(words.starts))
        self._whole, self._stem = sums.take(words.ends), sums.take(stems)

    def whole(self, first: Ints, last: Ints) -> Keys:
        return (self._whole.take(last) - self._before.take(first)) * self._scale.take(first)

    def stem(self, first: Ints, last: Ints) -> Keys:
        """The key without the letters at the end that a plural may change."""
        keys = (self._stem.take(last) - self._before.take(first)) * self._scale.take(first)
        return keys * (self._stems.take(last) > self._starts.take(first))


class _Filter:
    """A set of keys that now and then holds one too many."""

    def __init__(self, keys: Keys) -> None:
        bits = min(max((32 * len(keys)).bit_length(), 10), 26)
        self._shift, self._table = np.uint64(64 - bits), np.zeros(2**bits, bool)
        self._table[keys >> self._shift] = True

    def __call__(self, keys: Keys) -> NDArray[np.bool_]:
        return self._table.take((keys >> self._shift).view(np.int64))


class Index:
    """Finds the spans of a text that have the key of one of `names`."""

    def __init__(self, names: Sequence[str]) -> None:
        stems, prefixes, numbers = [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)]
        self._widest = 0
        for at in range(0, len(names), step := BLOCK // 16):
            some = names[at : at + step]
            words = Words("\n".join(some))
            edges = words.starts.searchsorted(np.cumsum([0] + [len(name) + 1 for name in some]))
            worded = np.flatnonzero(np.diff(edges))
            first, last, keyed = edges[worded], edges[worded + 1] - 1, _Keyed(words)
            stems.append(keyed.stem(first, last))
            numbers.append(worded + at)
            prefixes.append(
                np.delete(keyed.whole(np.repeat(first, last - first + 1), np.arange(len(words))), last)
            )
            self._widest = max(self._widest, int(np.diff(edges).max()))
        keys = np.concatenate(stems)
        order = np.argsort(keys)
        self._keys, self._numbers = keys[order], np.concatenate(numbers)[order]
        self._is_stem, self._is_prefix = _Filter(keys), _Filter(np.concatenate(prefixes))

    def search(self, words: Words) -> tuple[Ints, Ints, Ints]:
        """First word, last word and entry of each candidate: leftmost first, then longest."""
        found = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.uint64))]
        if len(self._keys) and len(words):
            keyed, first = _Keyed(words), np.arange(len(words))
            # The text may hyphenate what the list writes as one word, so a span always grows over a hyphen.
            hyphen = words.kinds.take(words.starts) == HYPHEN
            glued = words.codes.take(words.ends) == 0x200B
            glued[:-1] |= hyphen[:-1] != hyphen[1:]
            for width in range(2 * self._widest + 4):
                last = first + width
                keys = keyed.stem(first, last)
                hits = np.flatnonzero(self._is_stem(keys))
                found.append((first[hits], last[hits], keys[hits]))
                first = first[
                    (self._is_prefix(keyed.whole(first, last)) | glued.take(last)) & (last < len(words) - 1)
                ]
                if not len(first):
                    break
        first, last, keys = map(np.concatenate, zip(*found, strict=True))
        entries = self._keys.searchsorted(keys)
        order = np.lexsort((-last, first))
        order = order[self._keys.take(entries[order], mode="clip") == keys[order]]
        return first[order], last[order], entries[order]

    def names(self, entry: int) -> list[int]:
        """The numbers of the names that share an entry's key, in the list's order."""
        end = entry + 1
        while end < len(self._keys) and self._keys[end] == self._keys[entry]:
            end += 1
        return sorted(self._numbers[entry:end].tolist())
