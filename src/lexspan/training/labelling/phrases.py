"""Scoring every candidate phrase of the text once, from a frozen encoder's states.

The listed terms are the spies: each is scored by a model that has not seen it, so their scores show what
a name that the list lacks would get. A phrase is one example however often it occurs, so a frequent
unlisted name cannot be memorised as "no name".
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from lexspan.text.words import Ints
from lexspan.training.data.corpus import Corpus, Span
from lexspan.training.data.targets import spread
from lexspan.training.labelling.boundaries import TieBoosts, bounded_spans, ties
from lexspan.training.labelling.linear import resemblance, unlisted_names


@dataclass
class Candidates:
    """Spans that may be names. Each array has a row for each; a phrase's spans share its scores."""

    first: Ints
    last: Ints
    bounded: np.ndarray
    """The chance that a name here would have just these edges."""
    label: Ints
    likeness: np.ndarray
    """The chance that the phrase is a name, on the evidence of the text alone."""
    chance: np.ndarray
    """The same, given what the list says: 1 for a match, and 0 for an excluded name."""


def score_phrases(
    corpus: Corpus,
    states: np.ndarray,
    matches: Mapping[Span, int],
    excluded: Collection[Span],
    labels: int,
    boosts: TieBoosts,
) -> Candidates:
    """`states` is (words, size), and `matches` holds each listed span's label."""
    vectors = torch.from_numpy(states)
    known, refused = (np.array(list(spans), np.int64).reshape(-1, 2) for spans in (matches, excluded))
    tied = ties(corpus, vectors, known, torch.eye(labels)[list(matches.values())], boosts)
    first, last, bounded = bounded_spans(corpus, tied, known, refused)
    # A span's mark is its label, or else one of two more: excluded and unlisted.
    spans = zip(first.tolist(), last.tolist(), strict=True)
    marks = np.array([matches.get(span, labels if span in excluded else labels + 1) for span in spans])
    phrase, counts = _phrases(corpus, first, last)
    votes = np.zeros((len(counts), labels + 2))
    np.add.at(votes, (phrase, marks), 1)
    mark = votes.argmax(axis=1)

    own, frequency = torch.eye(labels + 2)[mark, :labels], torch.tensor(np.log(counts), dtype=torch.float32)
    wanted = own - torch.tensor(mark == labels)[:, None] / (2 * labels)
    fit, label = resemblance(vectors, first, last, phrase, wanted).max(dim=1)
    edges = torch.tensor(np.log(np.bincount(phrase, bounded) / counts + 1e-3), dtype=torch.float32)
    likeness, chance = unlisted_names(torch.stack([fit, edges], dim=1), frequency, own.sum(dim=1))

    matched, unlisted = marks < labels, (marks > labels) & (mark > labels)[phrase]
    chosen = np.where(matched, marks, label.numpy()[phrase])
    return Candidates(first, last, bounded, chosen, likeness[phrase], matched + unlisted * chance[phrase])


def _phrases(corpus: Corpus, first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """Each span's phrase, as a number, and each phrase's count."""
    rows, words = spread(first, last)
    places = (words - first[rows]).astype(np.uint64)
    terms = (corpus.folded[words] + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) ** places
    hashes = np.add.reduceat(terms, np.flatnonzero(places == 0))
    return np.unique(hashes, return_inverse=True, return_counts=True)[1:]
