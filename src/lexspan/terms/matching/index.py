"""A coarse, fast search for names: it finds every span that may be one, and `spelling` has the last word.

All the spans of a block grow together, a word at a time, for as long as some name begins as they do.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexspan.terms.matching.keys import BASE, KEYS, LETTERS, WORD_VALUES, Keyer, Spans
from lexspan.terms.matching.tables import Entries, Flags, Mask
from lexspan.text.hashing import Described, Hashes, WordTable
from lexspan.text.inflection import Stemmed, inflection, opening
from lexspan.text.words import HYPHEN, Ints, Words

# What a key may be. A signed name starts or ends with a separator, as .NET and Rh- do.
_NAME, _PREFIX, _SIGNED = 1, 2, 4
# Where a name may be written apart or together: Power|BI, IL|2, TNF|α.
_SEAM = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])|(?<=[a-zA-Z])(?=[α-ω])")
_NAMES_AT_ONCE = 8_192
_MOST_SLOTS = 2**22
_GLUED_WORDS = 12  # how far a span grows over hyphens and the like, though no name begins as it does
_MOST_CANDIDATES = 100_000  # at once, to bound the memory that nested names take
_SOFT_HYPHEN, _ZERO_WIDTH_SPACE, _STOP = 0xAD, 0x200B, ord(".")


class Candidates(NamedTuple):
    """Spans of words, leftmost first and then longest."""

    first: Ints
    last: Ints
    keys: Hashes
    """(KEYS, spans), for `Index.names`."""


class Offer:
    """The numbers of the names that a candidate may be, in the list's order.

    It iterates as two lists: the names with the same letters, and then the others, which few phrases need.
    """

    __slots__ = ("_others", "same_letters")

    def __init__(self, same_letters: list[int], others: Callable[[], list[int]] = list) -> None:
        self.same_letters, self._others = same_letters, others

    def __iter__(self) -> Iterator[list[int]]:
        yield self.same_letters
        yield self._others()


class _Builder:
    """Gathers the keys of names and of their beginnings."""

    def __init__(self, language: str, names: int) -> None:
        self._keyer = Keyer(language)
        self._words = WordTable(self._describe, WORD_VALUES + 1, slots=min(8 * names, _MOST_SLOTS))
        self.keys = {flag: [np.zeros(0, np.uint64)] for flag in (_NAME, _PREFIX, _SIGNED)}
        self.numbers = [np.zeros(0, np.int64)]
        """For each key of a name, its number: as it is for the name's own letters, and otherwise inverted."""
        self.widest, self.has_leading_sign = 0, False

    def add(self, names: Sequence[str], numbers: Ints) -> Ints:
        """Add some names, and return the places of those that have a seam."""
        words = Words("\n".join(names))
        edges = words.starts.searchsorted(np.cumsum([0] + [len(name) + 1 for name in names]))
        sizes = np.diff(edges)
        owners, first = np.repeat(np.arange(len(names)), sizes), edges[:-1][sizes > 0]
        described = self._words.describe(words)
        is_separator = described.value(LETTERS) == 0
        self.widest = max(self.widest, int(sizes.max()))
        self.has_leading_sign |= bool(is_separator[first].any())
        spans = Spans.of(described, first)
        while len(spans.first):
            owner = owners[spans.first]
            whole = spans.last == edges[owner + 1] - 1
            is_new = np.ones(spans.keys.shape, bool)
            is_new[1:] = spans.keys[1:] != spans.keys[:-1]
            for key in range(KEYS):
                own = numbers[owner[whole & is_new[key]]]
                self.keys[_NAME].append(spans.keys[key, whole & is_new[key]])
                self.numbers.append(own if key == LETTERS else ~own)
            signed = whole & (is_separator[spans.first] | is_separator[spans.last])
            self.keys[_SIGNED].append(spans.keys[:, signed].ravel())
            is_other_base = spans.keys[BASE] != spans.keys[LETTERS]
            self.keys[_PREFIX] += [spans.keys[LETTERS, ~whole], spans.keys[BASE, ~whole & is_other_base]]
            spans = spans.grow(described, np.flatnonzero(~whole))
        return np.flatnonzero(np.bincount(owners[described.value(WORD_VALUES) > 0]))

    def _describe(self, words: list[str]) -> Hashes:
        """The words' keys, and then whether each has a seam."""
        is_usual = [word.isascii() and word.isalpha() and word[1:].islower() for word in words]
        has_seam = [
            not usual and bool(_SEAM.search(word)) for word, usual in zip(words, is_usual, strict=True)
        ]
        return np.vstack([self._keyer(words), np.array(has_seam, np.uint64)]).T


class Index:
    """Finds the spans of a text that have a key of one of `names`.

    `may_match` is asked once about each single word that has, with its keys. A long list has acronyms
    such as WAS and THE, and their words would otherwise be half of all candidates.
    """

    def __init__(
        self, names: Sequence[str], language: str, may_match: Callable[[str, list[int]], bool]
    ) -> None:
        self._may_match = may_match
        built, openings = _Builder(language, len(names)), set[str]()
        for at in range(0, len(names), _NAMES_AT_ONCE):
            some = names[at : at + _NAMES_AT_ONCE]
            seamed = built.add(some, np.arange(at, at + len(some)))
            if len(seamed):
                built.add([_SEAM.sub(" ", some[place]) for place in seamed.tolist()], seamed + at)
            if isinstance(inflection(language), Stemmed):
                openings.update(map(opening, set(Words("\n".join(some)).strings())))
        keys = {flag: np.concatenate(parts) for flag, parts in built.keys.items()}
        self._entries = Entries(keys[_NAME], np.concatenate(built.numbers))
        self._flags, self._keyer = Flags(keys), Keyer(language, openings)
        self._words = WordTable(self._describe, WORD_VALUES + 1)
        self._widest = 2 * built.widest + _GLUED_WORDS
        self._has_leading_sign = built.has_leading_sign

    def search(self, words: Words) -> Iterator[Candidates]:
        """The candidates, in order. They come in one lot unless there are very many."""
        if not len(self._entries) or not len(words):
            return
        described = self._words.describe(words)
        words.keys = described.value(LETTERS)
        is_separator = words.keys == 0
        glued = _is_glued(words, is_separator)
        flags = described.value(WORD_VALUES).astype(np.uint8)
        may_start = glued | (flags > 0)
        waiting = [(may_start if self._has_leading_sign else may_start > is_separator).nonzero()[0]]
        while waiting:
            first = waiting.pop()
            if (found := self._grow(described, glued, first, flags.take(first))) is None:
                waiting += np.array_split(first, 16)[::-1]
            elif found:
                yield self._sift(found, words, is_separator)

    def names(self, keys: list[int]) -> Offer:
        """The names that have one of a candidate's keys."""
        by_letters = self._entries.numbers(keys[LETTERS])
        same_letters = [number for number in by_letters if number >= 0]
        if len(same_letters) > 1:
            same_letters = sorted(set(same_letters))

        def others() -> list[int]:
            numbers = by_letters.copy()
            for key in {*keys} - {keys[LETTERS]}:
                numbers += self._entries.numbers(key)
            return sorted({~number if number < 0 else number for number in numbers}.difference(same_letters))

        return Offer(same_letters, others)

    def offer(self, phrase: str) -> Offer:
        """The names that have one of a phrase's keys."""
        words = Words(phrase)
        if not len(words):
            return Offer([])
        described, only = self._words.describe(words), np.zeros(1, np.int64)
        spans = Spans.of(described, only)
        for _ in range(len(words) - 1):
            spans = spans.grow(described, only)
        return self.names(spans.keys[:, 0].tolist())

    def _describe(self, words: list[str]) -> Hashes:
        """The words' keys, and then the flags of each."""
        values = self._keyer(words)
        flags = self._flags(values[:KEYS])
        named = (flags & _NAME).nonzero()[0]
        flags &= _PREFIX
        for at, keys in zip(named.tolist(), values[:KEYS].T[named].tolist(), strict=True):
            if self._may_match(words[at], keys):
                flags[at] |= _NAME
        return np.concatenate([values, flags[None]]).T

    def _grow(
        self, words: Described, glued: Mask, first: Ints, flags: NDArray[np.uint8]
    ) -> list[Candidates] | None:
        """The spans from some first words that are flagged as names, by width; None if too many are."""
        spans, count = Spans.of(words, first), 0
        found = []
        for width in range(self._widest):
            named = (flags & _NAME).nonzero()[0]
            if len(named):
                found.append(_some(spans, named))
            if (count := count + len(named)) > _MOST_CANDIDATES:
                return None
            goes_on = flags & _PREFIX
            if width < _GLUED_WORDS:
                goes_on |= glued.take(spans.last)
            which = goes_on.nonzero()[0]
            if len(which) and spans.last[which[-1]] == len(glued) - 1:  # the text ends there
                which = which[:-1]
            if not len(which):
                break
            spans = spans.grow(words, which)
            flags = self._flags(spans.keys)
        return found

    def _sift(self, found: list[Candidates], words: Words, is_separator: Mask) -> Candidates:
        """Put the spans in order, without those that were flagged by chance or have a needless sign."""
        if len(found) == 1 and _are_plain_words(found[0], is_separator):  # as in most single sentences
            return found[0]
        spans = Candidates(*(np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True)))
        first, last, keys = spans
        has_sign = is_separator.take(first) | (is_separator.take(last) > _closes_initials(words, last))
        flags = self._flags.of_each(keys) & np.where(has_sign, _SIGNED, _NAME)
        is_listed = flags > 0
        unsure = (is_listed & (first != last)).ravel().nonzero()[0]  # a word was looked up when it was new
        is_listed.put(unsure, self._entries.hold(keys.take(unsure)))
        kept = np.logical_or.reduce(is_listed).nonzero()[0]
        return _some(spans, kept.take((first * len(words) - last).take(kept).argsort()))


def _are_plain_words(spans: Candidates, is_separator: Mask) -> bool:
    """Whether some spans of one width are single words, and none a sign."""
    return spans.first[0] == spans.last[0] and not np.count_nonzero(is_separator.take(spans.first))


def _some(spans: Spans | Candidates, which: Ints) -> Candidates:
    return Candidates(spans.first.take(which), spans.last.take(which), spans.keys.take(which, axis=1))


def _closes_initials(words: Words, last: Ints) -> Mask:
    ends = words.ends.take(last)
    closes: Mask = (words.codes.take(ends - 1) == _STOP) & (words.codes.take(ends - 3, mode="clip") == _STOP)
    return closes


def _is_glued(words: Words, is_separator: Mask) -> Mask:
    """Whether each word and the next may be one in the list: beta-blocker, U.S.A., O'Brien."""
    after = words.codes.take(words.ends)
    glued = (after == _STOP) & (words.codes.take(words.ends - 2) == _STOP)  # the last of some initials
    if not words.text.isascii():
        glued |= (after == _SOFT_HYPHEN) | (after == _ZERO_WIDTH_SPACE)
    joins = words.kinds.take(words.starts) == HYPHEN
    joins[:-1] |= is_separator[:-1] & (words.ends[:-1] == words.starts[1:])
    glued[:-1] |= joins[:-1] != joins[1:]
    return glued
