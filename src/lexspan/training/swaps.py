"""Putting the terms that never occur in the text into its sentences: they show what names look like."""

import numpy as np

from lexspan.training.corpus import Corpus
from lexspan.training.job import Job
from lexspan.training.targets import Targets
from lexspan.words import Ints

MOST_TERMS = 10_000
RATE = 0.2  # the share of sure mentions that give way in an epoch, if there are terms enough
SURE = 0.75


class Swaps:
    """The job's corpus and targets, with those terms added as documents of their own."""

    def __init__(self, job: Job, targets: Targets) -> None:
        self._rng, corpus = job.rng, job.corpus
        seen = {
            term.text for hits in job.matcher.hits(list(corpus.texts)) for hit in hits for term in hit.terms
        }
        # An inverted name ("Anemia, Aplastic") is not how text is written.
        terms = [term for term in job.matcher.terms if term.text not in seen and ", " not in term.text]
        terms = [terms[at] for at in job.rng.permutation(len(terms))[:MOST_TERMS]]
        own = job.matcher.hits([term.text for term in terms])  # none if it is excluded, two if ambiguous
        terms = [term for term, hits in zip(terms, own, strict=True) if hits and len(hits[0].terms) == 1]
        sure = np.flatnonzero(np.nan_to_num(targets.probabilities).max(axis=1) > SURE)
        self._first, self._last = targets.first[sure], targets.last[sure]
        self._labels = targets.probabilities[sure].argmax(axis=1)
        # Vocabularies capitalise every word; if the text's own mentions do not, neither should these.
        small = [
            2 * np.count_nonzero(corpus.cases[self._first[self._labels == at]]) < np.sum(self._labels == at)
            for at in range(len(job.labels))
        ]
        labels = np.array([job.labels.index(term.label) for term in terms], np.int64)
        names = [
            _lowered(term.text) if small[label] else term.text
            for term, label in zip(terms, labels, strict=True)
        ]
        self.corpus = Corpus([*corpus.texts, *names]) if names else corpus
        edges = self.corpus.documents[len(corpus.texts) :]
        worded = np.diff(edges) > 0
        first, last, labels = edges[:-1][worded], edges[1:][worded] - 1, labels[worded]
        self.corpus.gaps[first] = 2 * np.count_nonzero(corpus.gaps[self._first] == 1) > len(sure)
        self.targets = targets + Targets(first, last, np.eye(len(job.labels), dtype=np.float32)[labels])
        self._names = [np.stack([first, last], axis=1)[labels == at] for at in range(len(job.labels))]
        mentions = np.bincount(self._labels, minlength=len(job.labels)) + 1
        self._rates = np.minimum(RATE, np.bincount(labels, minlength=len(job.labels)) / mentions / 2)

    def __call__(self, passage: Ints) -> Ints:
        """A passage's words, with some mentions replaced."""
        parts, at = [], passage[0]
        for row in range(*np.searchsorted(self._first, [passage[0], passage[-1] + 1])):
            first, last, label = self._first[row], self._last[row], self._labels[row]
            if first >= at and last <= passage[-1] and self._rng.random() < self._rates[label]:
                name = self._names[label][self._rng.integers(len(self._names[label]))]
                parts += [np.arange(at, first), np.arange(name[0], name[1] + 1)]
                at = last + 1
        return np.concatenate([*parts, np.arange(at, passage[-1] + 1)])


def _lowered(name: str) -> str:
    return " ".join(word.lower() if word.istitle() and len(word) > 1 else word for word in name.split())
