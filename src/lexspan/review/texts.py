"""The documents that a review looks at."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from lexspan.text.words import Words

MOST_WORDS = 500_000


def lot(*parts: object) -> str:
    """A name that looks random. Things that are sorted by it keep their order as others come and go."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def document_lots(texts: Iterable[str]) -> Iterator[str]:
    """Each text's lot. The copies of a text each get their own."""
    copies = Counter[str]()
    for own in map(lot, texts):
        copies[own] += 1
        yield lot(own, copies[own])


def sample_documents(texts: Iterable[str], most_words: int = MOST_WORDS) -> tuple[list[str], float]:
    """Random documents of about so many words, in their order, and their share of all the characters.

    They are whole, since a mention can depend on anything in its document: an abbreviation's definition.
    """
    kept: list[tuple[str, int, int, str]] = []  # a heap: the lowest lot goes first
    words = characters = 0
    for number, text in enumerate(texts):
        if not text.strip():
            continue
        characters += len(text)
        own = lot(text)
        if words < most_words or own > kept[0][0]:
            heapq.heappush(kept, (own, number, size := len(Words(text)), text))
            words += size
            while words - kept[0][2] >= most_words:
                words -= heapq.heappop(kept)[2]
    chosen = [text for *_, text in sorted(kept, key=lambda entry: entry[1])]
    return chosen, sum(map(len, chosen)) / max(characters, 1)
