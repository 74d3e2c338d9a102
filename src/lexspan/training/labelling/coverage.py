"""How complete the list is, by positive-unlabelled learning.

A phrase is listed if it is a name, with a chance that follows the evidence, and if the list has it, with a
chance that follows its frequency. Fitting both lets a short list admit many new names, and a full one few.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexspan.training.arrays import group_means
from lexspan.training.labelling.candidates import Candidates
from lexspan.training.labelling.phrases import Phrases

_LISTED_PRIOR, _LISTED_FIRMNESS = (1.0, -2.0), 2.0  # log frequency, and bias: a list is far from complete
_LEAST_SIGNIFICANCE = 2.5  # standard errors


class Coverage(NamedTuple):
    """For each phrase."""

    name: np.ndarray
    """The chance that it is a name, on the evidence of the text alone."""
    name_by_resemblance: np.ndarray
    """The same by a second fit, which leaves its words' scores out, and follows the spies freely."""
    listed: np.ndarray
    """The chance that the list would have it, if it were one."""


def fit_coverage(candidates: Candidates, phrases: Phrases) -> Coverage:
    edges = np.log(group_means(candidates.phrase, candidates.bounded_blind) + 1e-3)
    fit = partial(_fit, phrases.listed, np.log(candidates.counts))
    name, listed = fit([phrases.resemblance, phrases.word_likeness, edges], (4, 4, 0.5, -4), firmness=2)
    by_resemblance, _ = fit([phrases.resemblance, edges], (5, 0, -5), firmness=0.02)
    return Coverage(name, by_resemblance, listed)


def _fit(
    listed: np.ndarray,
    frequency: np.ndarray,
    evidence: list[np.ndarray],
    name_prior: tuple[float, ...],
    firmness: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The chance of being a name, and that of being listed if so.

    `name_prior` has the weights of the evidence, and a bias, that hold until enough spies say otherwise.
    """
    ones = np.ones(len(listed))
    of_name, of_listed = (torch.from_numpy(np.column_stack([*one, ones])) for one in (evidence, [frequency]))
    prior = torch.tensor([*name_prior, *_LISTED_PRIOR], dtype=torch.float64)
    penalties = torch.tensor([firmness] * len(name_prior) + [_LISTED_FIRMNESS] * len(_LISTED_PRIOR))
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=60, history_size=10, line_search_fn="strong_wolfe")

    def chances() -> tuple[Tensor, Tensor]:
        name_weights, listed_weights = weights.split([len(name_prior), len(_LISTED_PRIOR)])
        return (of_name @ name_weights).sigmoid(), (of_listed @ listed_weights).sigmoid()

    def loss() -> Tensor:
        optimizer.zero_grad()
        name, covered = chances()
        wanted = torch.from_numpy(listed).double()
        misfit = functional.binary_cross_entropy(name * covered, wanted, reduction="sum")
        (total := misfit + (penalties * (weights - prior).square()).sum() / 2).backward()
        return total

    optimizer.step(loss)
    name, covered = chances()
    return name.detach().numpy(), covered.detach().numpy()


def recognises_names(phrases: Phrases) -> bool:
    """Whether listed phrases, held out, rank above the others by more than luck would give (a U test)."""
    scores = phrases.resemblance + phrases.word_likeness
    spies, others = scores[phrases.listed], np.sort(scores[~phrases.listed])
    if not len(spies) or not len(others):
        return False
    beaten = others.searchsorted(spies).mean() / len(others)
    return bool((beaten - 0.5) * np.sqrt(12 * len(spies)) > _LEAST_SIGNIFICANCE)
