"""The spans that are taken to be names, from which the other steps learn."""

from collections.abc import Mapping

import numpy as np

from lexspan.model.spans import spread
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus, Span

NO_LABEL = -1
_REPEAT_WORTH = 0.3  # a name that is seen n times counts as n to this power


class Seeds:
    """Labelled spans. The first arrays have an entry for each span, and the others for each word."""

    def __init__(self, corpus: Corpus, spans: Mapping[Span, int], labels: int) -> None:
        self.corpus, self.spans, self.labels = corpus, spans, labels
        self.first, self.last = np.array(list(spans), np.int64).reshape(-1, 2).T
        self.label = np.array(list(spans.values()), np.int64)
        self.phrase = phrase_numbers(corpus, self.first, self.last)
        self.weight = repeat_weights(np.bincount(self.phrase)[self.phrase])

        rows, words = spread(self.first, self.last)
        self.word_label = np.full(len(corpus), NO_LABEL)
        self.word_label[words] = self.label[rows]
        self.word_phrase = np.zeros(len(corpus), np.int64)
        self.word_phrase[words] = self.phrase[rows]
        self.inside = self.word_label != NO_LABEL
        self.goes_on = np.zeros(len(corpus), bool)
        """Whether the next word is in the same span."""
        self.goes_on[words[words < self.last[rows]]] = True

    def label_of(self, first: Ints, last: Ints) -> Ints:
        spans = zip(first.tolist(), last.tolist(), strict=True)
        return np.array([self.spans.get(span, NO_LABEL) for span in spans], np.int64)

    def habit(self, values: np.ndarray, relevance: np.ndarray | float = 1.0) -> np.ndarray:
        """(spans,) -> (labels,): each label's mean. One with few spans is drawn towards the mean of all."""
        weights = self.weight * relevance
        overall = (values * weights).sum() / weights.sum()
        sums, counts = (np.bincount(self.label, one, self.labels) for one in (values * weights, weights))
        return np.asarray((sums + overall) / (counts + 1))


def repeat_weights(counts: np.ndarray) -> np.ndarray:
    """The weight of one use of something that has so many. A frequent name must not drown the others."""
    return np.asarray(counts ** (_REPEAT_WORTH - 1.0))


def phrase_numbers(corpus: Corpus, first: Ints, last: Ints) -> Ints:
    """For each span, a number from 0 up that it shares with those of the same words, in any case."""
    rows, words = spread(first, last)
    places = (words - first[rows]).astype(np.uint64)
    parts = (corpus.folded[words] + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) ** places
    return np.unique(np.add.reduceat(parts, np.flatnonzero(places == 0)), return_inverse=True)[1]
