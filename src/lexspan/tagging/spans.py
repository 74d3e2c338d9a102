"""The span head of the default and `transformer` recipes.

A gate marks the words that may lie in a mention, and only spans of such words are classified. So a
mention may be long, and the cost stays that of the few words that pass.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lexspan.words import Ints

GATE = -4.0  # the logit above which a word passes


class Proposals(NamedTuple):
    """Spans of words, with a probability for each label. What is left to 1 is "no mention"."""

    first: Ints
    last: Ints
    probabilities: np.ndarray  # (spans, labels)


def runs(passed: np.ndarray, opens: np.ndarray, widest: int) -> Iterator[tuple[Ints, np.ndarray]]:
    """For each width from one up: the first words of the spans of passed words that cross no opening.

    With them comes a mask that picks those spans from the previous width's.
    """
    goes_on = np.append(passed[1:] & ~opens[1:], False)
    first = np.flatnonzero(passed)
    kept = np.ones(len(first), bool)
    for width in range(widest):
        yield first, kept
        kept = goes_on[first + width]
        if not len(first := first[kept]):
            return


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def propose(outputs: np.ndarray, opens: np.ndarray, weights: Mapping[str, np.ndarray]) -> Proposals:
    """Classify spans. `outputs` is (words, 3 * units + labels): as first, last and inner word, then gates."""
    widths, units = weights["widths"], weights["widths"].shape[1]
    starts, ends, insides = (outputs[:, at * units : (at + 1) * units] for at in range(3))
    firsts, lasts, hidden = [], [], []
    passed = outputs[:, 3 * units :].max(axis=1) > GATE
    total = np.zeros((passed.sum(), units), np.float32)
    for width, (first, kept) in enumerate(runs(passed, opens, len(widths))):
        total = total[kept] + insides[first + width]
        firsts.append(first)
        lasts.append(first + width)
        hidden.append(starts[first] + ends[first + width] + total / np.float32(width + 1) + widths[width])
    # Unlike a matrix product, einsum rounds a row alike wherever it stands in a batch.
    logits = (
        np.einsum("su,lu->sl", np.maximum(np.concatenate(hidden), 0), weights["weight"]) + weights["bias"]
    )
    return Proposals(np.concatenate(firsts), np.concatenate(lasts), softmax(logits)[:, 1:])
