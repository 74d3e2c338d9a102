"""Small linear models that score each example without having seen it."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def minimise(loss: Callable[[Tensor], Tensor], start: Tensor, steps: int) -> Tensor:
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=steps, history_size=10, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        (value := loss(weights)).backward()
        return value

    optimizer.step(closure)
    return weights.detach()


def logistic(features: Tensor, wanted: Tensor, penalty: float) -> Tensor:
    """(rows, columns), (rows,) -> (columns + 1,): weights, then the bias."""

    def loss(weights: Tensor) -> Tensor:
        fit = functional.binary_cross_entropy_with_logits(
            features @ weights[:-1] + weights[-1], wanted, reduction="sum"
        )
        return (fit + penalty / 2 * weights[:-1].square().sum() + 0.01 * weights[-1] ** 2) / max(
            len(wanted), 1
        )

    return minimise(loss, torch.zeros(features.shape[1] + 1), 25)


def ridge_left_out(features: Tensor, wanted: Tensor, penalty: float) -> Tensor:
    """(rows, columns), (rows, outputs) -> (rows, outputs): each row by a ridge regression on all the others."""
    eye = torch.eye(features.shape[1])
    solved = features @ torch.linalg.inv(features.T @ features + penalty * eye)
    leverage = (solved * features).sum(dim=1, keepdim=True)
    centred = wanted - wanted.mean(dim=0)
    left_out: Tensor = (solved @ (features.T @ centred) - leverage * centred) / (1 - leverage)
    return left_out + wanted.mean(dim=0)


def unlisted_names(evidence: Tensor, frequency: Tensor, listed: Tensor) -> tuple[Tensor, Tensor]:
    """Positive-unlabelled learning: (phrases, 2), (phrases,), (phrases,) -> two of (phrases,).

    A phrase is listed if it is a name, with a chance that follows the evidence, and the list has it, with
    a chance that follows its log frequency. Fitting both tells how complete the list is. The results are
    the chance that a phrase is a name on the evidence alone, and the chance given that it is not listed.
    """
    evidence, frequency = evidence.double(), frequency.double()
    penalties = torch.tensor([0.02, 0.02, 0.02, 1.0, 1.0], dtype=torch.float64)

    def chances(weights: Tensor) -> tuple[Tensor, Tensor]:
        return (evidence @ weights[:2] + weights[2]).sigmoid(), (
            frequency * weights[3] + weights[4]
        ).sigmoid()

    def loss(weights: Tensor) -> Tensor:
        name, covered = chances(weights)
        fit = functional.binary_cross_entropy(name * covered, listed.double(), reduction="sum")
        return fit + (penalties * weights.square()).sum() / 2

    name, covered = chances(minimise(loss, torch.tensor([5.0, 0, -5, 0, 0], dtype=torch.float64), 100))
    return name.float(), (name * (1 - covered) / (1 - name * covered).clamp(min=1e-9)).float()
