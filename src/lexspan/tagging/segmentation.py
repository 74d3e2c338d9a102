"""A batch's words in one row, for the enrichers. They come from the blocks that were searched."""

from collections.abc import Sequence, Set
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lexspan.documents import Entity
from lexspan.text.hashing import Hashes, word_keys
from lexspan.text.segments import breaks_between
from lexspan.text.words import HYPHEN, SPACE, Block, CharTable, Ints, Words

JOINER_KEY = 0  # a hyphen or an apostrophe
DASH_KEY, FULL_STOP_KEY, NUMERAL_KEY = 1, 2, 3
SHARED_KEYS = frozenset([JOINER_KEY, DASH_KEY, FULL_STOP_KEY, NUMERAL_KEY])


def _punctuation_key(char: str) -> int:
    return FULL_STOP_KEY if char in ".…．" else DASH_KEY if char == "—" else JOINER_KEY


_punctuation_keys = CharTable(_punctuation_key, np.uint8)


def keys_of(words: Words) -> Hashes:
    """A number for each word, the same in any case and without accents. All numerals share one."""
    keys, initials = word_keys(words).copy(), words.codes.take(words.starts)
    marks = np.flatnonzero(keys == JOINER_KEY)  # to the matcher they are all alike
    keys[marks] = _punctuation_keys(initials.take(marks))
    at = words.starts.take(marks)
    before, own, after = words.kinds.take([at - 1, at, at + 1])
    keys[marks[(own == HYPHEN) & ((before == SPACE) | (before == HYPHEN) | (after == SPACE))]] = DASH_KEY
    numerals = np.flatnonzero((initials >= ord("0")) & (initials <= ord("9")))
    keys[numerals[words.codes.take(words.ends.take(numerals) - 1) <= ord("9")]] = NUMERAL_KEY
    return keys


class Segmentation(NamedTuple):
    """Its offsets count through the batch's texts as if these were joined."""

    texts: list[str]
    origins: Ints
    """The offset at which each text starts."""
    starts: Ints
    keys: Hashes
    line_starts: Ints
    """The words that may start a line: those after any white space but plain spaces, within a text."""

    def spans(self, entities: Sequence[list[Entity]]) -> tuple[Ints, Ints]:
        """The first word of each text's entities, in one row, and the word after their last."""
        origins = self.origins.repeat(list(map(len, entities)))
        starts = origins + [entity.start for own in entities for entity in own]
        ends = origins + [entity.end for own in entities for entity in own]
        return self.starts.searchsorted(starts, "right") - 1, self.starts.searchsorted(ends)

    def openings(self, *wanted: np.ndarray) -> np.ndarray:
        """Whether each word opens a text, or a line that does not go on from the last. One more is true.

        To judge a line break is slow, so it is done only between two full stops that have one of each kind of
        `wanted` word between them. Each kind is given as a mask.
        """
        opens = np.zeros(len(self.starts) + 1, bool)
        opens[self.starts.searchsorted(self.origins)] = opens[-1] = True
        if len(lines := self.line_starts):
            is_edge = opens.copy()
            is_edge[1:] |= self.keys == FULL_STOP_KEY
            edges = np.flatnonzero(is_edge)
            holds_all = np.all([np.logical_or.reduceat(mask, edges[:-1]) for mask in wanted], axis=0)
            lines = lines[holds_all.take(edges.searchsorted(lines, "right") - 1)]
            numbers = self.origins.searchsorted(self.starts.take(lines), "right") - 1
            before, after = self.starts.take([lines - 1, lines]) - self.origins.take(numbers)
            texts = map(self.texts.__getitem__, numbers.tolist())
            opens[lines] = list(map(breaks_between, texts, before.tolist(), after.tolist()))
        return opens


class Segmenter:
    """Gathers a `Segmentation` block by block, so that a long text's blocks need not be kept.

    The last block waits until the result is asked for, which for most single sentences is never.
    """

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._waiting: Block | None = None
        self._parts: list[tuple[Ints, Hashes, np.ndarray]] = []

    def add(self, block: Block | None) -> None:
        if self._waiting is not None:
            self._parts.append(self._part(self._waiting))
        self._waiting = block

    def may_hold(self, keys: Set[int]) -> bool:
        """A quick test for any of some words. It cannot find those with `SHARED_KEYS`."""
        return bool(self._parts) or (
            self._waiting is not None and not keys.isdisjoint(word_keys(self._waiting).data)
        )

    @cached_property
    def result(self) -> Segmentation:
        self.add(None)
        starts, keys, starts_line = map(np.concatenate, zip(*self._parts, strict=True))
        return Segmentation(self._texts, self._origins, starts, keys, starts_line.nonzero()[0])

    @cached_property
    def _origins(self) -> Ints:
        return np.array([0, *accumulate(map(len, self._texts))][:-1], np.int64)

    def _part(self, block: Block) -> tuple[Ints, Hashes, np.ndarray]:
        """The offsets and keys of a block's own words, and whether each may start a line."""
        shifts = self._origins.take(block.documents) + block.shifts
        starts = block.starts + shifts.repeat(block.edges[1:] - block.edges[:-1])
        odd_spaces = np.flatnonzero((block.kinds == SPACE) & (block.codes != ord(" ")))
        starts_line = np.zeros(len(block) + 1, bool)
        starts_line[block.starts.searchsorted(odd_spaces)] = True
        starts_line[block.edges] = False
        return starts[block.own], keys_of(block)[block.own], starts_line[block.own]
