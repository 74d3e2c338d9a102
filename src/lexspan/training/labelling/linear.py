"""Small linear models that score each example without having seen it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexspan.text.words import Ints
from lexspan.training.data.targets import spread
from lexspan.training.regression import ridge_left_out

CONTEXT = 1.3  # the weight of a phrase's neighbours against its own words
PENALTY = 0.012  # of the ridge regression, for each phrase
LEAST_PHRASES = 2500  # added to their number, since a small text needs more restraint
COVERAGE = -2.0  # the logit of the share of names that a list has, before any evidence


def minimise(loss: Callable[[Tensor], Tensor], start: Tensor, steps: int) -> Tensor:
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=steps, history_size=10, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        (value := loss(weights)).backward()
        return value

    optimizer.step(closure)
    return weights.detach()


def resemblance(states: Tensor, first: Ints, last: Ints, phrase: Ints, wanted: Tensor) -> Tensor:
    """How like each label's other phrases each phrase is: about 1 if it is typical, and 0 if it is ordinary.

    Spans, with their `phrase` numbers, and `wanted` (phrases, labels) -> (phrases, labels). A phrase is
    known by the mean states of its own words, and of the words before and after it.
    """
    rows, words = spread(first, last)
    left, right = (_means(states, phrase, at.clip(0, len(states) - 1)) for at in (first - 1, last + 1))
    features = torch.hstack([_means(states, phrase[rows], words), CONTEXT * left, CONTEXT * right])
    weights = torch.tensor(1 + np.log(np.bincount(phrase)), dtype=torch.float32).sqrt()
    penalty = PENALTY * (len(wanted) + LEAST_PHRASES)
    fits = torch.from_numpy(ridge_left_out(features.numpy(), wanted.numpy(), weights.numpy(), penalty))
    own = wanted.clamp(min=0)
    spies = (fits.abs() * own).sum(dim=0)
    typical = (spies + spies.sum() / own.sum().clamp(min=1) + 1e-9) / (
        own.sum(dim=0) + 1
    )  # one more, of any label
    return fits / typical


def _means(vectors: Tensor, groups: Ints, words: Ints) -> Tensor:
    """Each group's mean vector, centred and of length 1."""
    counts = np.bincount(groups)
    sums = torch.zeros(len(counts), vectors.shape[1])
    for part in np.array_split(np.arange(len(words)), len(words) // 8192 + 1):
        sums.index_add_(0, torch.from_numpy(groups[part]), vectors[words[part]].float())
    means = sums / torch.from_numpy(counts)[:, None]
    return functional.normalize(means - means.mean(dim=0))


def unlisted_names(evidence: Tensor, frequency: Tensor, listed: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Positive-unlabelled learning: (phrases, 2), (phrases,), (phrases,) -> two of (phrases,).

    A phrase is listed if it is a name, with a chance that follows the evidence, and the list has it, with
    a chance that follows its log frequency. Fitting both tells how complete the list is. The results are
    the chance that a phrase is a name on the evidence alone, and the chance given that it is not listed.
    """
    evidence, frequency = evidence.double(), frequency.double()
    # Until enough spies say otherwise, a list is taken to be far from complete.
    prior = torch.tensor([0, 0, 0, 0, COVERAGE], dtype=torch.float64)
    penalties = torch.tensor([0.02, 0.02, 0.02, 2, 2], dtype=torch.float64)

    def chances(weights: Tensor) -> tuple[Tensor, Tensor]:
        return (evidence @ weights[:2] + weights[2]).sigmoid(), (
            frequency * weights[3] + weights[4]
        ).sigmoid()

    def loss(weights: Tensor) -> Tensor:
        name, covered = chances(weights)
        fit = functional.binary_cross_entropy(name * covered, listed.double(), reduction="sum")
        return fit + (penalties * (weights - prior).square()).sum() / 2

    name, covered = chances(minimise(loss, prior + torch.tensor([5, 0, -5, 0, 0]), 100))
    return name.numpy(), (name * (1 - covered) / (1 - name * covered).clamp(min=1e-9)).numpy()
