"""How complete the list is, by positive-unlabelled learning.

A phrase is listed if it is a name, with a chance that follows the evidence, and if the list has it, with a
chance that follows its frequency. Fitting both lets a short list admit many new names, and a full one few.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexspan.training.arrays import group_means
from lexspan.training.labelling.candidates import Candidates
from lexspan.training.labelling.phrases import Phrases

# The weights that hold until enough spies say otherwise, and how firmly.
_NAME_PRIOR = (4.0, 4.0, 0.5, -4.0)  # resemblance, the words' likeness, the log chance of the edges, bias
_LISTED_PRIOR = (1.0, -2.0)  # log frequency, bias: a list is far from complete
_FIRMNESS = 2.0
_LEAST_SIGNIFICANCE = 2.5  # standard errors


class Coverage(NamedTuple):
    """For each phrase."""

    name: np.ndarray
    """The chance that it is a name, on the evidence of the text alone."""
    listed: np.ndarray
    """The chance that the list would have it, if it were one."""


def fit_coverage(candidates: Candidates, phrases: Phrases) -> Coverage:
    edges = np.log(group_means(candidates.phrase, candidates.bounded_blind) + 1e-3)
    ones = np.ones(len(edges))
    evidence = torch.from_numpy(np.column_stack([phrases.resemblance, phrases.word_likeness, edges, ones]))
    frequency = torch.from_numpy(np.column_stack([np.log(candidates.counts), ones]))
    listed = torch.from_numpy(phrases.listed).double()
    prior = torch.tensor([*_NAME_PRIOR, *_LISTED_PRIOR], dtype=torch.float64)
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=60, history_size=10, line_search_fn="strong_wolfe")

    def chances() -> tuple[Tensor, Tensor]:
        of_name, of_listed = weights.split([len(_NAME_PRIOR), len(_LISTED_PRIOR)])
        return (evidence @ of_name).sigmoid(), (frequency @ of_listed).sigmoid()

    def loss() -> Tensor:
        optimizer.zero_grad()
        name, covered = chances()
        misfit = functional.binary_cross_entropy(name * covered, listed, reduction="sum")
        (total := misfit + _FIRMNESS / 2 * (weights - prior).square().sum()).backward()
        return total

    optimizer.step(loss)
    return Coverage(*(chance.detach().numpy() for chance in chances()))


def recognises_names(phrases: Phrases) -> bool:
    """Whether listed phrases, held out, rank above the others by more than luck would give (a U test)."""
    scores = phrases.resemblance + phrases.word_likeness
    spies, others = scores[phrases.listed], np.sort(scores[~phrases.listed])
    if not len(spies) or not len(others):
        return False
    beaten = others.searchsorted(spies).mean() / len(others)
    return bool((beaten - 0.5) * np.sqrt(12 * len(spies)) > _LEAST_SIGNIFICANCE)
