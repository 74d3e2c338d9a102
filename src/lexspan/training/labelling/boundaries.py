"""Where a name would start and end, learned from the edges and insides of the list's matches."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lexspan.model.features import PUNCTUATION
from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus
from lexspan.training.data.targets import spread
from lexspan.training.labelling.linear import resemblance
from lexspan.training.regression import logistic

FOLDS = 4
WIDEST = 10
LEAST_BOUNDED = 0.08
PENALTY, BIAS_PENALTY = 600, 0.02  # of the logistic regression on ties


@dataclass(frozen=True)
class TieBoosts:
    """Logits added to a tie. Many a match is only the end of a longer name, so matches show too few ties."""

    always: float = 1.0
    namelike: float = 2.0
    """Between two words that are both like the words of one label's terms."""
    habitual: float = 2.5
    """Between two words that are seldom seen apart."""


def ties(corpus: Corpus, states: Tensor, matches: Ints, labels: Tensor, boosts: TieBoosts) -> np.ndarray:
    """The chance that a name goes on from each word to the next.

    `matches` is (matches, 2), and `labels` (matches, labels) is one-hot.
    """
    pairs = corpus.folded * 1_000_003 + np.roll(corpus.folded, -1)
    logits = _learned(corpus, states, matches, pairs) + boosts.always
    logits += boosts.namelike * _namelike(corpus, states, matches, labels)
    logits += boosts.habitual * _habitual(corpus, pairs)
    logits[corpus.sentences[1:] - 1] = logits[np.intersect1d(matches[:, 0] - 1, matches[:, 1])] = -20
    return 1 / (1 + np.exp(-logits.clip(-20, 12)))


def _namelike(corpus: Corpus, states: Tensor, matches: Ints, labels: Tensor) -> np.ndarray:
    """From 0 to 1: how far a word and the next are both like the words of one label's terms."""
    (rows, words), folded, every = spread(matches[:, 0], matches[:, 1]), corpus.folded, np.arange(len(corpus))
    inside = torch.zeros(folded.max() + 1, labels.shape[1]).index_add(
        0, torch.tensor(folded[words]), labels[rows]
    )
    usual = inside > 0.3 * torch.tensor(np.bincount(folded))[:, None]
    alike = resemblance(states, every, every, folded, usual.float()).clamp(0, 1).numpy()[folded]
    return np.minimum(alike, np.roll(alike, -1, axis=0)).max(axis=1)


def _habitual(corpus: Corpus, pairs: Ints) -> np.ndarray:
    """From 0 to 1: how seldom a word, or the next, is seen without the other ("status epilepticus")."""
    _, pair, together = np.unique(pairs, return_inverse=True, return_counts=True)
    counts = np.bincount(corpus.folded)[corpus.folded] + 1
    shares = (together[pair] - 1) / np.stack([counts, np.roll(counts, -1)])
    return shares.max(axis=0) * (shares.min(axis=0) > 0.02)  # "the" is habitual with nothing


def _learned(corpus: Corpus, states: Tensor, matches: Ints, pairs: Ints) -> np.ndarray:
    """Logits of a tie. A pair is judged by a model that has not seen it, so a match's edge can be doubted."""
    tied = np.full(len(corpus), -1)
    tied[matches[:, 0] - 1] = tied[matches[:, 1]] = 0
    tied[spread(matches[:, 0], matches[:, 1] - 1)[1]] = 1
    folds = (pairs * 2_654_435_761 >> 7) % FOLDS
    taught = np.flatnonzero(tied[:-1] >= 0)
    taught = taught[np.argsort(pairs[taught], kind="stable")]
    taught = taught[np.arange(len(taught)) - np.searchsorted(pairs[taught], pairs[taught]) < 2]  # two a pair

    def features(at: Ints) -> np.ndarray:
        here, after = states[at].float(), states[at + 1].float()
        marks = [
            corpus.gaps[at + 1] == 0,
            corpus.cases[at] == PUNCTUATION,
            corpus.cases[at + 1] == PUNCTUATION,
        ]
        alike = (here * after).mean(dim=1, keepdim=True)
        return torch.hstack(
            [here, after, 6 * torch.tensor(np.stack(marks, axis=1)), 18 * alike, torch.ones_like(alike)]
        ).numpy()

    examples, wanted = features(taught), tied[taught].astype(np.float32)
    penalties = np.array([PENALTY] * (examples.shape[1] - 1) + [BIAS_PENALTY], np.float32)
    rests = [folds[taught] != fold for fold in range(FOLDS)]
    weights = np.stack([logistic(examples[rest], wanted[rest], 0 * penalties, penalties) for rest in rests])
    logits = np.zeros(len(corpus))
    for at in np.array_split(np.arange(len(corpus) - 1), len(corpus) // 4096 + 1):
        by_fold = features(at) @ weights.T
        logits[at] = by_fold[np.arange(len(at)), folds[at]]
    return logits


def bounded_spans(
    corpus: Corpus, tied: np.ndarray, matches: Ints, more: Ints
) -> tuple[Ints, Ints, np.ndarray]:
    """The matches, some `more` spans, and all that could have a name's edges and cut no match.

    The result is first words, last words, and the chance that a name there would have just these edges.
    """
    logs, breaks = np.append(0, np.log(tied).cumsum()), np.append(1, 1 - tied)
    may_start, may_end = corpus.cases != PUNCTUATION, corpus.cases != PUNCTUATION
    inner = spread(matches[:, 0] + 1, matches[:, 1])[1]
    may_start[inner] = may_end[inner - 1] = False

    def bounded(first: Ints, last: Ints) -> np.ndarray:
        return np.exp(logs[last] - logs[first]) * breaks[first] * breaks[last + 1]

    found = [matches, more]
    for width in range(min(WIDEST, len(corpus))):
        first = np.arange(len(corpus) - width)
        first = first[
            may_start[first] & may_end[first + width] & (bounded(first, first + width) > LEAST_BOUNDED)
        ]
        found.append(np.stack([first, first + width], axis=1))
    first, last = np.unique(np.concatenate(found), axis=0).T
    return first, last, bounded(first, last)
