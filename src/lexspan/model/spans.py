"""The span head of the default and `transformer` recipes.

Each word gets the chance that it lies in a mention, and a gate lets through only the spans whose words
all may. So a mention may be long, and the cost stays that of the few spans that pass.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lexspan.text.words import Ints

FLOOR = 0.01  # a proposal below this is not worth passing on
GATE = 5.0  # the sum of its words' doubts below which a span passes


class Proposals(NamedTuple):
    """Spans of words, with a probability for each label. What is left to 1 is "no mention"."""

    first: Ints
    last: Ints
    probabilities: np.ndarray  # (spans, labels)


def doubts(gates: np.ndarray) -> np.ndarray:
    """(words, labels) -> (words,): minus the log of the chance that each word lies in a mention."""
    return np.asarray(np.logaddexp(0, -gates.max(axis=1)))


def runs(doubt: np.ndarray, opens: np.ndarray, widest: int) -> Iterator[tuple[Ints, np.ndarray]]:
    """For each width from one up: the first words of the spans that pass the gate and cross no opening.

    With them comes a mask that picks those spans from the previous width's, or at first from all words.
    """
    onward = np.append(np.where(opens[1:], np.inf, doubt[1:]), np.inf)
    first, total = np.arange(len(doubt)), doubt
    for width in range(widest):
        kept = total < GATE
        if width and not kept.any():
            return
        first, total = first[kept], total[kept]
        yield first, kept
        total = total + onward[first + width]


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def propose(outputs: np.ndarray, opens: np.ndarray, weights: Mapping[str, np.ndarray]) -> Proposals:
    """Classify spans. `outputs` is (words, 3 * units + labels): as first, last and inner word, then gates."""
    widths, units = weights["widths"], weights["widths"].shape[1]
    starts, ends, insides = (outputs[:, at * units : (at + 1) * units] for at in range(3))
    firsts, lasts, hidden = [], [], []
    total = insides
    for width, (first, kept) in enumerate(runs(doubts(outputs[:, 3 * units :]), opens, len(widths))):
        total = total[kept] + insides[first + width] if width else total[kept]
        firsts.append(first)
        lasts.append(first + width)
        hidden.append(starts[first] + ends[first + width] + total / np.float32(width + 1) + widths[width])
    # Unlike a matrix product, einsum rounds a row alike wherever it stands in a batch.
    logits = (
        np.einsum("su,lu->sl", np.maximum(np.concatenate(hidden), 0), weights["weight"]) + weights["bias"]
    )
    return Proposals(np.concatenate(firsts), np.concatenate(lasts), softmax(logits)[:, 1:])
