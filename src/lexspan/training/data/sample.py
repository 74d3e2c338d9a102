"""A bounded sample of any amount of raw text."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import tee

import numpy as np

from lexspan.tagging.matcher import Matcher
from lexspan.text.words import Words, sentences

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


def sample(
    texts: Iterable[str], matcher: Matcher, words: int, rng: np.random.Generator
) -> tuple[list[str], int]:
    """All the texts if they have so many words or fewer; and the number of characters that were read.

    Otherwise a random sample of them, of which up to a quarter gives way to one sentence for each of the
    terms that it would miss. Memory follows `words` and the list, not the texts.
    """
    kept: list[tuple[float, int, int, str, set[str]]] = []  # a heap: the lowest lot goes first
    examples: dict[str, str] = {}
    size = read = 0
    dropped = -1.0
    ours, theirs = tee(parts(texts))
    for number, (text, entities) in enumerate(zip(ours, matcher.pipe(theirs), strict=True)):
        read, names = read + len(text), set()
        for entity in entities:
            if entity.source == "list":
                names.add(name := entity.text.casefold())
                if name not in examples and len(examples) < words:
                    examples[name] = _sentence(text, entity.start, entity.end)
        if (lot := rng.random()) > dropped:
            heapq.heappush(kept, (lot, number, count := len(Words(text)), text, names))
            size += count
            while size > words and len(kept) > 1:
                dropped, _, count, _, _ = heapq.heappop(kept)
                size -= count
    rare: dict[str, None] = {}
    if dropped >= 0:
        held = Counter(name for *_, names in kept for name in names)
        missed, room = [name for name in examples if name not in held], words // 4
        for at in rng.permutation(len(missed)):
            if room > 0 and (example := examples[missed[at]]) not in rare:
                rare[example], count = None, len(Words(example))
                size, room = size + count, room - count
        while size > words and len(kept) > 1:
            size -= heapq.heappop(kept)[2]
    return [part[3] for part in sorted(kept, key=lambda part: part[1])] + list(rare), read


def _sentence(text: str, start: int, end: int) -> str:
    floor = max(start - _AROUND, 0)
    near = text[floor : end + _AROUND]
    own = [(first, stop) for first, stop in sentences(near) if first < end - floor and stop > start - floor]
    return near[own[0][0] : own[-1][1]] if own else near
