"""What a network is taught about the spans of a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lexspan.model.spans import spread
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Span

WIDEST = 128  # words in the longest mention that can be learned


@dataclass
class Targets:
    """The spans that are not plainly "no mention". A row of NaN is left out of the loss."""

    first: Ints
    last: Ints
    probabilities: np.ndarray  # (spans, labels)

    @classmethod
    def of(cls, spans: Mapping[Span, int | None], labels: int) -> "Targets":
        """From each span's label number, or None for a span to leave out."""
        first, last = np.array(list(spans), np.int64).reshape(-1, 2).T
        rows = np.vstack([np.eye(labels), np.full(labels, np.nan)]).astype(np.float32)
        return cls(first, last, rows[[labels if label is None else label for label in spans.values()]])

    def __post_init__(self) -> None:
        # Of two rows for one span, the first stands.
        self._keys, kept = np.unique(self.first * WIDEST + self.last - self.first, return_index=True)
        self._keys, kept = (array[(self.last - self.first)[kept] < WIDEST] for array in (self._keys, kept))
        self.first, self.last, self.probabilities = (
            self.first[kept],
            self.last[kept],
            self.probabilities[kept],
        )

    def __add__(self, other: "Targets") -> "Targets":
        """The spans of both. For a span that both have, this side's row stands."""
        pairs = (
            (self.first, other.first),
            (self.last, other.last),
            (self.probabilities, other.probabilities),
        )
        return Targets(*map(np.concatenate, pairs))

    def __getitem__(self, rows: np.ndarray) -> "Targets":
        return Targets(self.first[rows], self.last[rows], self.probabilities[rows])

    def mixed(self, other: "Targets", share: float) -> "Targets":
        """The mean of two views, in which the other has some share."""
        both = self + other
        ours, theirs = (side.of_spans(both.first, both.last) for side in (self, other))
        return Targets(
            both.first, both.last, np.where(np.isnan(ours), theirs, ours + share * (theirs - ours))
        )

    def of_spans(self, first: Ints, last: Ints) -> np.ndarray:
        """(spans, labels): the probabilities of any spans."""
        found = np.zeros((len(first), self.probabilities.shape[1]), np.float32)
        if len(self._keys):
            keys = first * WIDEST + last - first
            rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
            known = self._keys[rows] == keys
            found[known] = self.probabilities[rows[known]]
        return found

    def of_words(self, size: int) -> np.ndarray:
        """(words, labels): the chance that a word lies in a mention; NaN within a span that is left out."""
        rows, words = spread(self.first, self.last)
        unknown = np.isnan(self.probabilities[rows, 0])
        found = np.zeros((size, self.probabilities.shape[1]), np.float32)
        np.add.at(found, words[~unknown], self.probabilities[rows[~unknown]])
        found[words[unknown][found[words[unknown]].sum(axis=1) < 0.5]] = np.nan
        return found.clip(max=1)
