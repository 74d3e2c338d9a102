"""A bounded sample of any amount of raw text."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import NamedTuple

import numpy as np

from lexspan.tagging.matcher import Matcher
from lexspan.text.segments import sentences
from lexspan.text.words import Words

PART = 8_000  # characters: a longer document is sampled in parts
_AROUND = 300  # characters kept on each side of a rare term, at most


def parts(texts: Iterable[str]) -> Iterator[str]:
    """The texts, with long ones cut at the strongest break near each limit. Blank ones are left out."""
    for text in texts:
        at = 0
        while at < len(text):
            stop = at + PART
            if stop < len(text):
                breaks = (text.rfind(mark, at + PART // 2, stop) for mark in ("\n\n", "\n", ". ", "。", " "))
                stop = next((found + 1 for found in breaks if found >= 0), stop)
            if not text[at:stop].isspace():
                yield text[at:stop]
            at = stop


class _Part(NamedTuple):
    lot: float
    number: int
    words: int
    text: str
    names: set[str]
    """The listed names that it holds."""


class _Lottery:
    """The parts with the highest random lots, as many as fit in so many words."""

    def __init__(self, room: int, rng: np.random.Generator) -> None:
        self.room, self._rng = room, rng
        self.parts: list[_Part] = []  # a heap: the lowest lot is first
        self.highest_lost: float | None = None

    def enter(self, number: int, text: str, names: set[str]) -> None:
        lot = self._rng.random()
        if self.highest_lost is None or lot > self.highest_lost:
            part = _Part(lot, number, len(Words(text)), text, names)
            heapq.heappush(self.parts, part)
            self.give_up(part.words)

    def give_up(self, words: int) -> None:
        """Take so many words from the room, and drop the parts that no longer fit."""
        self.room -= words
        while self.room < 0 and len(self.parts) > 1:
            lost = heapq.heappop(self.parts)
            self.room += lost.words
            self.highest_lost = lost.lot


def sample(
    texts: Iterable[str], matcher: Matcher, words: int, rng: np.random.Generator
) -> tuple[list[str], int]:
    """All the texts if they have so many words or fewer; and the number of characters that were read.

    Otherwise a random sample of them, of which up to a quarter gives way to one sentence for each of the
    terms that it would miss. Memory follows `words` and the list, not the texts.
    """
    lottery, characters = _Lottery(words, rng), 0
    examples: dict[str, str] = {}  # the first sentence with each listed name
    to_keep, to_match = tee(parts(texts))
    for number, (text, entities) in enumerate(zip(to_keep, matcher.mentions(to_match), strict=True)):
        characters += len(text)
        listed = [(entity.text.casefold(), entity) for entity in entities if entity.source == "list"]
        for name, entity in listed:
            if name not in examples and len(examples) < words:
                examples[name] = _sentence(text, entity.start, entity.end)
        lottery.enter(number, text, {name for name, _ in listed})

    rescued: dict[str, int] = {}
    if lottery.highest_lost is not None:
        sampled = {name for part in lottery.parts for name in part.names}
        missed = [sentence for name, sentence in examples.items() if name not in sampled]
        rescued = _some_sentences(missed, words // 4, rng)
        lottery.give_up(sum(rescued.values()))
    in_order = sorted(lottery.parts, key=lambda part: part.number)
    return [*(part.text for part in in_order), *rescued], characters


def _some_sentences(candidates: list[str], words: int, rng: np.random.Generator) -> dict[str, int]:
    """Distinct sentences, drawn at random until they have so many words, each with its number of words."""
    drawn: dict[str, int] = {}
    for at in rng.permutation(len(candidates)):
        sentence = candidates[at]
        if words > 0 and sentence not in drawn:
            drawn[sentence] = len(Words(sentence))
            words -= drawn[sentence]
    return drawn


def _sentence(text: str, start: int, end: int) -> str:
    floor = max(start - _AROUND, 0)
    near = text[floor : end + _AROUND]
    own = [(first, stop) for first, stop in sentences(near) if first < end - floor and stop > start - floor]
    return near[own[0][0] : own[-1][1]] if own else near
