"""The span head of the default and `transformer` recipes.

Each word gets the chance that it lies in a mention, and a gate lets through only the spans whose words
all may. So a mention may be long, and the cost stays that of the few spans that pass.
"""

from collections.abc import Mapping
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
    likeliest = np.maximum.reduce(gates.T.copy())  # along short rows, NumPy takes ten times as long
    return np.asarray(np.logaddexp(0, -likeliest))


def gated(doubt: np.ndarray, opens: np.ndarray, widest: int) -> tuple[Ints, Ints, Ints]:
    """The words that pass the gate, and the first and last of each span that does, as places among those.

    No span crosses an opening.
    """
    words = (doubt < GATE).nonzero()[0]
    own, places = doubt.take(words), np.arange(len(words))
    is_cut_off = opens.take(words)
    is_cut_off[1:] |= words[1:] - words[:-1] > 1
    totals = np.add.accumulate(own + GATE * is_cut_off, dtype=np.float64)
    stops = np.minimum(totals.searchsorted(totals - own + GATE), places + widest)
    return words, *spread(places, stops - 1)


def spread(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """For each word of each span: the span's row, and the word."""
    stops = last + 1
    widths = stops - first
    rows = np.arange(len(first)).repeat(widths)
    return rows, np.arange(len(rows)) + (stops - np.add.accumulate(widths)).repeat(widths)


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - np.maximum.reduce(logits, axis=-1, keepdims=True))
    return powers / np.add.reduce(powers, axis=-1, keepdims=True)


def propose(outputs: np.ndarray, opens: np.ndarray, weights: Mapping[str, np.ndarray]) -> Proposals:
    """Classify spans. `outputs` is (words, 3 * units + labels): as first, last and inner word, then gates."""
    widths, units = weights["widths"], weights["widths"].shape[1]
    words, first, last = gated(doubts(outputs[:, 3 * units :]), opens, len(widths))
    if not len(words):  # as in many a single sentence
        return Proposals(first, last, outputs[:0, 3 * units :])
    passed, further = outputs.take(words, axis=0), last - first
    starts, ends, insides = (passed[:, at * units : (at + 1) * units] for at in range(3))
    sums = np.zeros((len(words) + 1, units))  # in 64 bits, so that the words before a span do not alter it
    np.add.accumulate(insides, dtype=np.float64, out=sums[1:])
    hidden = (sums[1:].take(last, axis=0) - sums.take(first, axis=0)).astype(np.float32)
    hidden /= (further + 1).astype(np.float32)[:, None]
    hidden += starts[first] + ends[last] + widths.take(further, axis=0)
    # Unlike a matrix product, einsum rounds a row alike wherever it stands in a batch.
    logits = np.einsum("su,lu->sl", np.maximum(hidden, 0, out=hidden), weights["weight"]) + weights["bias"]
    return Proposals(words.take(first), words.take(last), softmax(logits)[:, 1:])
