"""The spans that could be names, by their edges. A match may be only a part of one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lexspan.model.features import PUNCTUATION
from lexspan.model.spans import spread
from lexspan.text.words import Ints
from lexspan.training.arrays import group_means, preceding
from lexspan.training.labelling.boundaries import CERTAIN, SUFFIXES
from lexspan.training.labelling.likeness import Likeness
from lexspan.training.labelling.seeds import Seeds, phrase_numbers
from lexspan.training.regression import sigmoid

WIDEST_CANDIDATE = 24  # words
_LEAST_BOUNDED, _LEAST_LIKENESS = 0.02, 0.1
_PARTIAL = 0.3  # a label's matches grow if this share of them seem to go on
_GROWING_TIE, _MOST_GROWTH = 0.5, 4  # a logit, and words
_EDGE_TRUST = 2.0  # the logit against a tie at a match's edge, in a label whose terms are whole names


def partial_shares(matches: Seeds, ties: np.ndarray) -> np.ndarray:
    """(labels,): the share of each label's matches that seem to be parts of names, as first names are."""
    goes_on = sigmoid(np.maximum(ties[matches.first - 1], ties[matches.last]))
    sums, counts = (
        np.bincount(matches.label, values, matches.labels)
        for values in (goes_on * matches.weight, matches.weight)
    )
    return np.asarray(sums / (counts + 2))


def trusting(matches: Seeds, ties: np.ndarray, partial: np.ndarray) -> np.ndarray:
    """The ties, given that no name ends inside a match, and that most end with it."""
    trust = (_EDGE_TRUST * (1 - (2 * partial) ** 2).clip(min=-0.5))[matches.label]
    ties = ties.copy()
    np.subtract.at(ties, matches.first - 1, trust)
    np.subtract.at(ties, matches.last, trust)
    return np.where(matches.goes_on, CERTAIN, ties)


def grown(matches: Seeds, ties: np.ndarray, partial: np.ndarray, whole: set[tuple[int, int]]) -> Seeds:
    """The matches that seem whole or are known to be, and the others' names where parts are the rule."""
    marks = matches.corpus.cases == PUNCTUATION
    runs = np.append(0, np.cumsum(ties[:-1] <= _GROWING_TIE))
    firsts = runs.searchsorted(runs[matches.first]).tolist()
    lasts = (runs.searchsorted(runs[matches.last], "right") - 1).tolist()
    names = {}
    for (match, label), first, last in zip(matches.spans.items(), firsts, lasts, strict=True):
        while first < match[0] and marks[first]:
            first += 1
        while last > match[1] and marks[last]:
            last -= 1
        growth = (last - first) - (match[1] - match[0])
        if not growth or growth > _MOST_GROWTH or match in whole:
            names[match] = label
        elif partial[label] > _PARTIAL:
            names[first, last] = label
    return Seeds(matches.corpus, names, matches.labels) if names else matches


@dataclass
class Candidates:
    """Spans, with an entry for each in every array."""

    first: Ints
    last: Ints
    phrase: Ints
    bounded: np.ndarray
    """The chance that a name here would have just these edges."""
    bounded_blind: np.ndarray
    """The same without knowing what is listed, by which listed and unlisted spans can be compared."""

    @cached_property
    def counts(self) -> Ints:
        """Each phrase's spans."""
        return np.bincount(self.phrase)

    @cached_property
    def words(self) -> tuple[Ints, Ints]:
        """For each word of each span: the span, and the word."""
        return spread(self.first, self.last)

    @property
    def weight(self) -> np.ndarray:
        """How much each span counts in its phrase."""
        return self.bounded + _LEAST_BOUNDED

    def span_means(self, of_words: np.ndarray) -> np.ndarray:
        spans, words = self.words
        return group_means(spans, of_words[words])

    def phrase_means(self, of_words: np.ndarray) -> np.ndarray:
        return group_means(self.phrase, self.span_means(of_words), self.weight)

    def over_words(self, reduce: np.ufunc, of_words: np.ndarray) -> np.ndarray:
        """Each span's least or greatest value."""
        spans, words = self.words
        return np.asarray(reduce.reduceat(of_words[words], spans.searchsorted(np.arange(len(self.first)))))


def find_candidates(
    matches: Seeds, words: Likeness, ties: np.ndarray, blind_ties: np.ndarray, given: list[tuple[int, int]]
) -> Candidates:
    """The `given` spans, and all that are a little like a name, may have its edges, and cut no match."""
    corpus, bounded = matches.corpus, _Bounded(ties)
    # A name may start or end with a mark if some listed name does.
    plain = corpus.cases != PUNCTUATION
    may_start = (plain | np.isin(corpus.folded, corpus.folded[matches.first])) & ~preceding(matches.goes_on)
    ending = np.isin(corpus.folded, corpus.folded[matches.last]) | corpus.is_one_of(SUFFIXES)
    may_end = (plain | ending) & ~matches.goes_on
    sums = np.append(0, np.where(matches.inside, 1, words.overall).cumsum())

    found = [np.array(given, np.int64)]
    for width in range(1, min(WIDEST_CANDIDATE, len(corpus)) + 1):
        first = np.flatnonzero(may_start[: len(corpus) - width + 1] & may_end[width - 1 :])
        last = first + width - 1
        least = _LEAST_BOUNDED / (0.7 + 0.3 * width)  # every further tie costs a long name some chance
        kept = (bounded(first, last) > least) & (sums[last + 1] - sums[first] > _LEAST_LIKENESS * width)
        found.append(np.column_stack([first[kept], last[kept]]))
    first, last = np.unique(np.concatenate(found), axis=0).T
    phrase = phrase_numbers(corpus, first, last)
    return Candidates(first, last, phrase, bounded(first, last), _Bounded(blind_ties)(first, last))


class _Bounded:
    """The chance of ties all through a span, and of none at its edges."""

    def __init__(self, logits: np.ndarray) -> None:
        tied = sigmoid(logits.astype(np.float64)).clip(1e-9, 1 - 1e-6)
        self._logs, self._breaks = np.append(0, np.log(tied).cumsum()), np.append(1, 1 - tied)

    def __call__(self, first: Ints, last: Ints) -> np.ndarray:
        throughout = np.exp(self._logs[last] - self._logs[first])
        return np.asarray(throughout * self._breaks[first] * self._breaks[last + 1])
