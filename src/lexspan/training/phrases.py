"""Scoring every candidate phrase of the text once, from a frozen encoder's states.

The listed terms are the spies: each is scored by a model that has not seen it, so their scores show what
a name that the list lacks would get. A phrase is one example however often it occurs, so a frequent
unlisted name cannot be memorised as "no name".
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexspan.training.corpus import Corpus, Span
from lexspan.training.linear import logistic, ridge_left_out, unlisted_names
from lexspan.training.targets import spread
from lexspan.words import Ints

FOLDS = 4
WIDEST = 10
LEAST_BOUNDED = 0.08  # the chance that a span's edges are a name's, below which it is no candidate
PUNCTUATION = 7  # its `case`


@dataclass
class Candidates:
    """Spans that may be names. Each array has a row for each; a phrase's spans share its scores."""

    first: Ints
    last: Ints
    bounded: np.ndarray
    """The chance that a name here would have just these edges."""
    listed: np.ndarray
    label: Ints
    likeness: np.ndarray
    """The chance that the phrase is a name, on the evidence of the text alone."""
    chance: np.ndarray
    """The same, given that the list lacks it."""


def score_phrases(
    corpus: Corpus, states: np.ndarray, matches: Mapping[Span, int], excluded: Collection[Span], labels: int
) -> Candidates:
    """`states` is (words, size), and `matches` holds each listed span's label."""
    vectors = torch.from_numpy(states).float()
    folded = np.unique([word.casefold() for word in corpus.vocabulary], return_inverse=True)[1][corpus.words]
    known = np.array([*matches, *excluded], np.int64).reshape(-1, 2)
    first, last, bounded = _spans(
        corpus, _ties(corpus, vectors, folded, known[: len(matches)]), known, len(matches)
    )
    marks = [
        matches.get(span, -2 if span in excluded else -1)
        for span in zip(first.tolist(), last.tolist(), strict=True)
    ]

    rows, words = spread(first, last)
    terms = (folded[words] + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) ** (
        words - first[rows] + 1
    ).astype(np.uint64)
    _, phrase, counts = np.unique(
        np.add.reduceat(terms, np.flatnonzero(words == first[rows])), return_inverse=True, return_counts=True
    )
    votes = np.zeros((len(counts), labels + 2))
    np.add.at(votes, (phrase, marks), 1)
    mark = votes.argmax(axis=1)  # the last two columns are "excluded" and "unlisted"
    wanted = torch.tensor(
        np.eye(labels + 2)[mark, :labels] - (mark == labels)[:, None] / (2 * labels), dtype=torch.float32
    )

    inner = _means(vectors, phrase[rows], words)
    left, right = (_means(vectors, phrase, at.clip(0, len(corpus) - 1)) for at in (first - 1, last + 1))
    fits = ridge_left_out(torch.hstack([inner, left, right]), wanted, 0.0075 * len(counts))
    own = wanted.clamp(min=0)
    typical = ((fits.abs() * own).sum(dim=0) + 0.3) / (own.sum(dim=0) + 1)  # what each label's spies get
    fit, label = (fits / typical).max(dim=1)
    edges = torch.tensor(np.log(np.bincount(phrase, bounded) / counts + 1e-3), dtype=torch.float32)
    listed = mark < labels
    likeness, chance = unlisted_names(
        torch.stack([fit, edges], dim=1), torch.tensor(np.log(counts)), torch.tensor(listed)
    )
    chance[mark == labels] = 0
    return Candidates(
        first,
        last,
        bounded,
        listed[phrase],
        label.numpy()[phrase],
        likeness.numpy()[phrase],
        chance.numpy()[phrase],
    )


def _means(vectors: Tensor, groups: Ints, words: Ints) -> Tensor:
    """Each group's mean vector, centred and of length 1."""
    counts = np.bincount(groups)
    ordered = torch.from_numpy(words[np.argsort(groups, kind="stable")])
    means = functional.embedding_bag(ordered, vectors, torch.from_numpy(np.cumsum(counts) - counts))
    return functional.normalize(means - means.mean(dim=0))


def _ties(corpus: Corpus, vectors: Tensor, folded: Ints, matches: Ints) -> np.ndarray:
    """The chance that a name goes on from each word to the next, learned from inside and around the matches."""
    tied = np.full(len(corpus), -1)
    tied[matches[:, 0] - 1] = tied[matches[:, 1]] = 0
    tied[spread(matches[:, 0], matches[:, 1] - 1)[1]] = 1
    pairs = folded * 1_000_003 + np.roll(folded, -1)
    taught = np.flatnonzero(tied[:-1] >= 0)
    taught = taught[np.argsort(pairs[taught], kind="stable")]
    taught = taught[
        np.arange(len(taught)) - np.searchsorted(pairs[taught], pairs[taught]) < 2
    ]  # two of a pair

    def features(at: Ints) -> Tensor:
        here, after = vectors[at], vectors[at + 1]
        flags = np.stack(
            [corpus.gaps[at + 1] == 0, *(corpus.cases[word] == PUNCTUATION for word in (at, at + 1))], axis=1
        )
        return torch.hstack(
            [here, after, 6 * torch.tensor(flags), 18 * (here * after).mean(dim=1, keepdim=True)]
        )

    folds = (pairs * 2_654_435_761 >> 7) % FOLDS
    examples, wanted = features(taught), torch.tensor(tied[taught], dtype=torch.float32)
    weights = torch.stack(
        [
            logistic(examples[rest], wanted[rest], 330)
            for rest in (folds[taught] != fold for fold in range(FOLDS))
        ]
    )
    logits = np.full(len(corpus), -20.0)
    for at in np.array_split(np.arange(len(corpus) - 1), len(corpus) // 4096 + 1):
        logits[at] = (features(at) @ weights[:, :-1].T + weights[:, -1]).numpy()[
            np.arange(len(at)), folds[at]
        ]
    logits[corpus.sentences[1:] - 1] = -20
    # Many a match is the end of a longer name, so the matches show too few ties.
    return 1 / (1 + np.exp(-logits.clip(-20, 12) - 1))


def _spans(corpus: Corpus, ties: np.ndarray, known: Ints, matches: int) -> tuple[Ints, Ints, np.ndarray]:
    """The known spans, and those that are likely to be bounded and cut no match; with that chance."""
    logs, breaks = np.append(0, np.log(ties).cumsum()), np.append(1, 1 - ties)
    cuts = np.zeros(len(corpus) + 1, bool)
    cuts[spread(known[:matches, 0] + 1, known[:matches, 1])[1]] = True
    edge = corpus.cases != PUNCTUATION

    def bounded(first: Ints, last: Ints) -> np.ndarray:
        return np.exp(logs[last] - logs[first]) * breaks[first] * breaks[last + 1]

    found = [known]
    for width in range(min(WIDEST, len(corpus))):
        first = np.arange(len(corpus) - width)
        last = first + width
        kept = (
            edge[first] & edge[last] & ~cuts[first] & ~cuts[last + 1] & (bounded(first, last) > LEAST_BOUNDED)
        )
        found.append(np.stack([first[kept], last[kept]], axis=1))
    first, last = np.unique(np.concatenate(found), axis=0).T
    return first, last, bounded(first, last)
