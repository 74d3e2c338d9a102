"""Comparing each candidate phrase with the listed ones, over all its uses.

A phrase is one example however often it occurs, and is scored by a model that has not seen it. So a frequent
unlisted name cannot be memorised as "no name".
"""

from dataclasses import dataclass

import numpy as np
import torch

from lexspan.text.words import Ints
from lexspan.training.arrays import name_likeness, unit
from lexspan.training.labelling.candidates import Candidates
from lexspan.training.labelling.likeness import Likeness
from lexspan.training.labelling.seeds import NO_LABEL, Seeds
from lexspan.training.regression import ridge, ridge_left_out

_CONTEXT_AXES = 192
# Telling names from other phrases:
_CONTEXT = 1.3  # the weight of a phrase's neighbours against its own words
_PENALTY, _LEAST_PHRASES = 0.012, 2500  # for each phrase and for so many more: a small text needs restraint
# Telling labels apart:
_LABEL_CONTEXT, _LAST_WORD, _LABEL_PENALTY = 0.6, 0.5, 2.5
_SECOND_OPINION = 0.07  # the weight of the scores that tell each label from all other text


@dataclass
class Phrases:
    """Each array has an entry for each phrase."""

    listed: np.ndarray
    label: Ints
    label_lead: np.ndarray
    """How far its label scores above the next; 1 for a typical phrase of a clear label."""
    resemblance: np.ndarray
    """About 1 if the phrase is typical of its likeliest label, and 0 if it is ordinary."""
    overall: np.ndarray
    """The same for any label."""
    word_likeness: np.ndarray


def compare_phrases(
    vectors: np.ndarray, candidates: Candidates, seeds: Seeds, words: Likeness, refused: np.ndarray
) -> Phrases:
    """`refused` says of each span whether it is known to be no name."""
    votes = np.zeros((len(candidates.counts), seeds.labels + 1))
    np.add.at(votes, (candidates.phrase, seeds.label_of(candidates.first, candidates.last)), 1)
    votes[:, NO_LABEL] -= 0.5  # a draw goes to the list
    own = np.eye(seeds.labels + 1, dtype=np.float32)[votes.argmax(axis=1), :NO_LABEL]
    listed, sizes = own.sum(axis=1) > 0, own.sum(axis=0)

    spans, inner = candidates.words
    phrase, weight, context = candidates.phrase, candidates.weight, vectors[:, :_CONTEXT_AXES]
    inside = _pooled(vectors, phrase[spans], inner, weight[spans])
    before = _pooled(context, phrase, (candidates.first - 1).clip(min=0), weight)
    after = _pooled(context, phrase, (candidates.last + 1).clip(max=len(vectors) - 1), weight)

    excluded = ~listed & (np.bincount(phrase, refused) > candidates.counts / 2)
    wanted = own - (excluded / np.float32(2 * seeds.labels))[:, None]
    weights = np.sqrt(1 + np.log(candidates.counts, dtype=np.float32))
    features = np.hstack([inside, _CONTEXT * before, _CONTEXT * after])
    fits = ridge_left_out(features, wanted, weights, _PENALTY * (len(wanted) + _LEAST_PHRASES))
    spies = (abs(fits) * own).sum(axis=0)
    fits /= (spies + spies.sum() / max(sizes.sum(), 1) + 1e-9) / (sizes + 1)  # with one more, of any label

    # The label is learned from listed phrases alone, so the unlisted names cannot blur it.
    labels = _SECOND_OPINION * (fits + candidates.phrase_means(words.by_label))
    if np.count_nonzero(sizes) > 1:
        inside += _LAST_WORD * _pooled(vectors, phrase, candidates.last, weight)
        features = np.hstack([inside, _LABEL_CONTEXT * before, _LABEL_CONTEXT * after])
        balance = 1 / np.sqrt(own[listed] @ sizes)
        labels += ridge(features, np.flatnonzero(listed), own[listed], balance, _LABEL_PENALTY)
    labels[:, sizes == 0] = labels.min() - 1
    label = np.where(listed, own.argmax(axis=1), labels.argmax(axis=1))
    lead = np.ptp(np.sort(labels, axis=1)[:, -2:], axis=1) if seeds.labels > 1 else np.ones(len(labels))
    return Phrases(
        listed, label, lead, fits.max(axis=1), name_likeness(fits), candidates.phrase_means(words.overall)
    )


def _pooled(vectors: np.ndarray, groups: Ints, words: Ints, weights: np.ndarray) -> np.ndarray:
    """Each group's weighted mean of some words' vectors, centred and of length 1."""
    sums, shares = (
        torch.zeros(groups.max() + 1, vectors.shape[1]),
        weights / np.bincount(groups, weights)[groups],
    )
    for part in np.array_split(np.arange(len(words)), len(words) // 8192 + 1):
        weighted = vectors[words[part]] * shares[part, None].astype(np.float32)
        sums.index_add_(0, torch.from_numpy(groups[part]), torch.from_numpy(weighted))
    return unit((sums - sums.mean(dim=0)).numpy())
