"""Deciding whether a hyphen at a line's end belongs to its word: "ibu-profen", but "anti-inflammatory"."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from lexspan.formats.extract.layout import SOFT_HYPHEN

HYPHENS = f"-\u2010{SOFT_HYPHEN}"
COMPOUND = re.compile(r"\w+(?:[-\u2010]\w+)*")
CONJUNCTIONS = frozenset({"and", "or", "und", "oder", "och", "og", "eller"})
"""After these words, the hyphen stands for a part that is left out: "pre- and postoperative"."""
SHORTEST_SYLLABLE = 2
SHORTEST_WORD = 4
"""Shorter parts, such as "in" and "ion", are words by chance."""


def is_broken(line: str, following: str) -> bool:
    """Whether a line ends in the first part of a word, which the following line may complete."""
    return len(line) > 1 and line[-1] in HYPHENS and line[-2].isalnum() and following[:1].isalnum()


class Hyphens:
    """Mends broken words by the way that the rest of their document spells them."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: set[tuple[str, str]] = set()
        for line in lines:
            for compound in COMPOUND.findall(line.casefold()):
                parts = _parts(compound)
                self._words.update(parts)
                self._pairs.update(pairwise(parts))
        broken = [_halves(*pair) for pair in pairwise(lines) if is_broken(*pair)]
        for head, tail in broken:  # a half is no evidence of a word
            self._words.subtract([_parts(head)[-1].casefold(), _parts(tail)[0].casefold()])
        verdicts = Counter(self._belongs(head, tail) for head, tail in broken)
        # Word processors break no words by default, and then every hyphen belongs.
        self._breaks_words = verdicts[False] > 0 or verdicts[True] <= verdicts[None]

    def mended(self, line: str, following: str) -> str:
        """A broken line, ending so that the following line can be appended."""
        if line[-1] == SOFT_HYPHEN:
            return line[:-1]
        head, tail = _halves(line, following)
        belongs = self._belongs(head, tail)
        if belongs is not False and tail in CONJUNCTIONS:
            return f"{line} "
        if belongs is None:
            belongs = not self._breaks_words
        return line if belongs else line[:-1]

    def _belongs(self, head: str, tail: str) -> bool | None:
        """Whether the hyphen between two halves is part of the word. None if nothing tells."""
        before, after = _parts(head)[-1], _parts(tail)[0]
        first, second = before.casefold(), after.casefold()
        if (first, second) in self._pairs:
            return True
        if self._words[first + second] > 0:
            return False
        if not (before[-1].isalpha() and after[0].isalpha()) or before[-1].isupper() != after[0].isupper():
            return True  # IL-2, non-Hodgkin, HIV-positive
        if min(len(before), len(after)) < SHORTEST_SYLLABLE or (before, after) != (head, tail):
            return True  # x-ray, state-of-the-art
        if all(len(half) >= SHORTEST_WORD and self._words[half] > 0 for half in (first, second)):
            return True
        return None


def _halves(line: str, following: str) -> tuple[str, str]:
    return COMPOUND.findall(line[:-1])[-1], COMPOUND.findall(following)[0]


def _parts(compound: str) -> list[str]:
    return re.split("[-\u2010]", compound)
