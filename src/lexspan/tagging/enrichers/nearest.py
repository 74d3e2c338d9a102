"""The nearest of many names, by the cosine of TF-IDF vectors of character trigrams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _trigrams(names: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each trigram as one number, and the name that it is in. None spans two words."""
    text = "".join(f" {name} " for name in names)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    owners = np.repeat(np.arange(len(names)), [len(name) + 2 for name in names])
    inside = codes[1:-1] != ord(" ")
    return (codes[:-2] << 42 | codes[1:-1] << 21 | codes[2:])[inside], owners[1:-1][inside]


class Nearest:
    """An inverted index: for each trigram, the names that have it."""

    def __init__(self, names: Sequence[str]) -> None:
        grams, owners = _trigrams(names)
        order = np.argsort(grams, kind="stable")
        grams, owners = grams[order], owners[order]
        new = np.diff(grams, prepend=-1).astype(bool) | np.diff(owners, prepend=-1).astype(bool)
        self._owners = owners[new].astype(np.int32)
        self._grams, self._starts, self._counts = np.unique(grams[new], return_index=True, return_counts=True)
        self._weights = (1 + np.log((1 + len(names)) / (1 + self._counts))) ** 2
        self._lengths = np.bincount(self._owners, np.repeat(self._weights, self._counts), len(names)) ** 0.5

    def similarities(self, name: str) -> NDArray[np.float64]:
        """From 0 to 1, for each name."""
        grams = np.unique(_trigrams([name])[0])
        at = np.searchsorted(self._grams, grams)
        at = at[self._grams.take(at, mode="clip") == grams]
        shared = np.zeros(len(self._lengths))
        for start, count, weight in zip(self._starts[at], self._counts[at], self._weights[at], strict=True):
            shared[self._owners[start : start + count]] += weight
        unseen = (len(grams) - len(at)) * (1 + np.log(1 + len(shared))) ** 2
        return shared / (self._lengths * (self._weights[at].sum() + unseen) ** 0.5)


def highest(scores: NDArray[Any], count: int) -> NDArray[np.int64]:
    """The places of the highest scores, in no order."""
    return np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
