"""A coarse, fast search for names: it finds every span that may be one, and `spelling` has the last word.

All the spans of a block grow together, a word at a time, for as long as some name begins as they do.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexspan.terms.matching.keys import KEYS, SEAM, Keyer, Spans
from lexspan.text.hashing import Hashes, WordTable
from lexspan.text.inflection import Stemmed, inflection, opening
from lexspan.text.words import HYPHEN, Ints, Words

Mask = NDArray[np.bool_]

# What a key may be. A signed name starts or ends with a separator, as .NET and Rh- do.
_NAME, _PREFIX, _SIGNED = 1, 2, 4
_NAMES_AT_ONCE = 8_192
_GLUED_WORDS = 24  # how far a span grows over hyphens and the like, though no name begins as it does
_MOST_CANDIDATES = 100_000  # at once, to bound the memory that nested names take
_SOFT_HYPHEN, _ZERO_WIDTH_SPACE, _STOP = 0xAD, 0x200B, ord(".")
_NO_ENTRY = -1


class Candidates(NamedTuple):
    """Spans of words, leftmost first and then longest."""

    first: Ints
    last: Ints
    entries: Ints
    """(spans, KEYS): what to ask `Index.names` for."""


class Offer(NamedTuple):
    """The numbers of the names that a candidate may be, in the list's order."""

    same_letters: list[int]
    others: list[int]


class _Flags:
    """What each key may be. Keys share slots, so it now and then says too much."""

    def __init__(self, keys: dict[int, Hashes]) -> None:
        bits = min(max((16 * sum(map(len, keys.values()))).bit_length(), 16), 26)
        self._shift, self._table = np.uint64(64 - bits), np.zeros(2**bits, np.uint8)
        for flag, flagged in keys.items():
            self._table[flagged >> self._shift] |= flag

    def __call__(self, keys: Hashes) -> NDArray[np.uint8]:
        return self._table.take((keys >> self._shift).view(np.int64))


def _of_any(flags: np.ndarray) -> np.ndarray:
    """Each span's flags, given those of its keys."""
    return flags[:, 0] | flags[:, 1] | flags[:, 2]


class _Builder:
    """Gathers the keys of names and of their beginnings."""

    def __init__(self, language: str) -> None:
        self._keyer = Keyer(language)
        self._has_seam = WordTable(_find_seams, 1)
        self.keys = {flag: [np.zeros(0, np.uint64)] for flag in (_NAME, _PREFIX, _SIGNED)}
        self.numbers = [np.zeros(0, np.int64)]
        """For each key of a name, the name's number: as it is for its own letters, and inverted for a form."""
        self.widest, self.has_leading_sign = 0, False

    def add(self, names: Sequence[str], numbers: Ints) -> Ints:
        """Add some names, and return the places of those that have a seam."""
        words = Words("\n".join(names))
        edges = words.starts.searchsorted(np.cumsum([0] + [len(name) + 1 for name in names]))
        owners = np.repeat(np.arange(len(names)), np.diff(edges))
        keyed, first = self._keyer(words), edges[:-1][np.diff(edges) > 0]
        is_separator = _is_separator(keyed)
        self.widest = max(self.widest, int(np.diff(edges).max()))
        self.has_leading_sign |= bool(is_separator[first].any())
        spans = Spans.of(keyed, first)
        while len(spans.first):
            own = owners[spans.first]
            whole = spans.last == edges[own + 1] - 1
            distinct = np.ones(spans.keys.shape, bool)
            distinct[:, 1:] = spans.keys[:, 1:] != spans.keys[:, :-1]
            rows, columns = np.nonzero(distinct & whole[:, None])
            self.keys[_NAME].append(spans.keys[rows, columns])
            self.numbers.append(np.where(columns == 0, numbers[own[rows]], ~numbers[own[rows]]))
            signed = whole & (is_separator[spans.first] | is_separator[spans.last])
            self.keys[_SIGNED].append(spans.keys[signed].ravel())
            self.keys[_PREFIX].append(np.unique(spans.keys[~whole, ::2]))  # a stem begins nothing
            spans = spans.grow(keyed, np.flatnonzero(~whole))
        return np.unique(owners[self._has_seam(words)[:, 0] > 0])


def _find_seams(words: list[str]) -> Hashes:
    seamed = [
        not (word.isascii() and word.isalpha() and word[1:].islower()) and SEAM.search(word) for word in words
    ]
    return np.array(list(map(bool, seamed)), np.uint64)[:, None]


def _is_separator(keyed: Hashes) -> Mask:
    return keyed[:, 0] == 0


class Index:
    """Finds the spans of a text that have a key of one of `names`."""

    def __init__(self, names: Sequence[str], language: str) -> None:
        built, openings = _Builder(language), set[str]()
        for at in range(0, len(names), _NAMES_AT_ONCE):
            some = names[at : at + _NAMES_AT_ONCE]
            seamed = built.add(some, np.arange(at, at + len(some)))
            if len(seamed):
                built.add([SEAM.sub(" ", some[place]) for place in seamed.tolist()], seamed + at)
            if isinstance(inflection(language), Stemmed):
                openings.update(map(opening, set(Words("\n".join(some)).strings())))
        keys = {flag: np.concatenate(parts) for flag, parts in built.keys.items()}
        order = np.argsort(keys[_NAME])
        self._keys, self._numbers = keys[_NAME][order], np.concatenate(built.numbers)[order]
        self._flags, self._keyer = _Flags(keys), Keyer(language, openings)
        self._widest = 2 * built.widest + _GLUED_WORDS
        self._has_leading_sign = built.has_leading_sign

    def search(self, words: Words) -> Iterator[Candidates]:
        """The candidates, in order. They come in one lot unless there are very many."""
        if not len(self._keys) or not len(words):
            return
        keyed = self._keyer(words)
        is_separator = _is_separator(keyed)
        glued = _is_glued(words, is_separator)
        waiting = [np.flatnonzero(~is_separator | self._has_leading_sign)]
        while waiting:
            first = waiting.pop()
            if (found := self._grow(keyed, glued, first)) is None:
                waiting += np.array_split(first, 8)[::-1]
            else:
                yield self._candidates(found, words, is_separator)

    def names(self, entries: Ints) -> Offer:
        """The names that have one of a candidate's keys."""
        keys, numbers, own_letters = self._keys.data, self._numbers.data, int(entries[0])
        alike, others = set(), set()
        for start in set(entries.tolist()) - {_NO_ENTRY}:
            entry, key = start, keys[start]
            while entry < len(keys) and keys[entry] == key:
                number = numbers[entry]
                if start == own_letters and number >= 0:
                    alike.add(number)
                else:
                    others.add(max(number, ~number))
                entry += 1
        return Offer(sorted(alike), sorted(others - alike))

    def _grow(self, keyed: Hashes, glued: Mask, first: Ints) -> list[tuple[Ints, Ints, Hashes]] | None:
        """The spans from some first words that are flagged as names; None if they are too many."""
        spans, found, count = Spans.of(keyed, first), [], 0
        for width in range(self._widest):
            flags = _of_any(self._flags(spans.keys))
            named = (flags & _NAME).nonzero()[0]
            found.append((spans.first.take(named), spans.last.take(named), spans.keys[named]))
            if (count := count + len(named)) > _MOST_CANDIDATES:
                return None
            goes_on = (flags & _PREFIX).astype(bool)
            if width < _GLUED_WORDS:
                goes_on |= glued.take(spans.last)
            which = goes_on.nonzero()[0]
            if len(which) and spans.last[which[-1]] == len(glued) - 1:  # the text ends there
                which = which[:-1]
            if not len(which):
                break
            spans = spans.grow(keyed, which)
        return found

    def _candidates(
        self, found: list[tuple[Ints, Ints, Hashes]], words: Words, is_separator: Mask
    ) -> Candidates:
        first, last, keys = map(np.concatenate, zip(*found, strict=True))
        flags, entries = self._flags(keys), np.full(keys.shape, _NO_ENTRY)
        flagged = (flags & _NAME).astype(bool)
        wanted, places = np.unique(keys[flagged], return_inverse=True)  # in order, the search is much faster
        at = self._keys.searchsorted(wanted)
        entries[flagged] = np.where(self._keys.take(at, mode="clip") == wanted, at, _NO_ENTRY)[places]
        kept = _of_any(entries != _NO_ENTRY)
        ends = words.ends.take(last)
        closes_initials = (words.codes.take(ends - 1) == _STOP) & (
            words.codes.take(ends - 3, mode="clip") == _STOP
        )
        has_sign = is_separator.take(first) | (is_separator.take(last) & ~closes_initials)
        kept &= ~has_sign | (_of_any(flags) & _SIGNED).astype(bool)
        order = np.lexsort((-last, first))
        order = order[kept.take(order)]
        return Candidates(first.take(order), last.take(order), entries.take(order, axis=0).reshape(-1, KEYS))


def _is_glued(words: Words, is_separator: Mask) -> Mask:
    """Whether each word and the next may be one in the list: beta-blocker, U.S.A., O'Brien."""
    after = words.codes.take(words.ends)
    glued = (after == _SOFT_HYPHEN) | (after == _ZERO_WIDTH_SPACE)
    joins = words.kinds.take(words.starts) == HYPHEN
    joins[:-1] |= is_separator[:-1] & (words.ends[:-1] == words.starts[1:])
    glued[:-1] |= joins[:-1] != joins[1:]
    return glued
