"""The heads of the papers' recipes. Class 0 is "no mention", and class k is the k-th label."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from lexspan.model.spans import FLOOR, Proposals, softmax
from lexspan.text.words import Ints

Weights = Mapping[str, np.ndarray]


def runs(inside: np.ndarray, tied: np.ndarray) -> tuple[Ints, Ints]:
    """The first and last words of the runs of `inside` words in which each is `tied` to the one before."""
    joined = np.zeros(len(inside) + 1, bool)
    joined[1:-1] = inside[:-1] & inside[1:] & tied[1:]
    return np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:])


def segments(outputs: np.ndarray, opens: np.ndarray, weights: Weights) -> Proposals:
    """Classify runs on [first; mean; last]. `outputs` is the logits of inside and tied, then states."""
    first, last = runs(outputs[:, 0] > 0, (outputs[:, 1] > 0) & ~opens)
    states, logits = outputs[:, 2:], np.zeros((len(first), len(weights["out.bias"])))
    for row, (left, right) in enumerate(zip(first, last, strict=True)):  # a batch would alter the rounding
        features = np.concatenate([states[left], states[left : right + 1].mean(axis=0), states[right]])
        hidden = np.maximum(weights["hidden.weight"] @ features + weights["hidden.bias"], 0)
        logits[row] = weights["out.weight"] @ hidden + weights["out.bias"]
    chances = softmax(logits)
    return _proposals(first, last, chances.argmax(axis=1), chances.max(axis=1), chances.shape[1])


def pair(starts: Ints, ends: Ints, opens: np.ndarray, widest: int) -> tuple[Ints, Ints]:
    """Each start with the nearest end of its class at or after it, within `widest` words and a stretch."""
    stretch, pairs = np.cumsum(opens), []
    for first in np.flatnonzero(starts):
        near = first + np.flatnonzero(ends[first : first + widest] == starts[first])
        if len(near) and stretch[near[0]] == stretch[first]:
            pairs.append((first, near[0]))
    firsts, lasts = np.array(pairs, np.int64).reshape(-1, 2).T
    return firsts, lasts


def pointers(outputs: np.ndarray, opens: np.ndarray, weights: Weights) -> Proposals:
    """`outputs` holds each class's logit as a start, and then as an end."""
    starts, ends = map(softmax, np.split(outputs, 2, axis=1))
    first, last = pair(starts.argmax(axis=1), ends.argmax(axis=1), opens, weights["widest"].item())
    scores = np.minimum(starts[first].max(axis=1), ends[last].max(axis=1))
    return _proposals(first, last, starts[first].argmax(axis=1), scores, starts.shape[1])


def viterbi(emissions: np.ndarray, transitions: np.ndarray) -> list[int]:
    """The best path through (words, tags). `transitions[a, b]` is the score of b after a."""
    best, sources = emissions[0].astype(np.float64), []
    for row in emissions[1:]:
        scores = best[:, None] + transitions
        sources.append(scores.argmax(axis=0))
        best = scores.max(axis=0) + row
    path = [int(best.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return path[::-1]


def tags(outputs: np.ndarray, opens: np.ndarray, weights: Weights) -> Proposals:
    """Read BIO tags: 0 is O, 2k - 1 begins class k, and 2k goes on with it, or begins it if it must."""
    edges = np.union1d(np.flatnonzero(opens), [0, len(opens)])
    path = np.concatenate([viterbi(outputs[at:stop], weights["transitions"]) for at, stop in pairwise(edges)])
    classes, chances = (path + 1) // 2, softmax(outputs)[np.arange(len(path)), path]
    first, last = runs(path > 0, (path % 2 == 0) & (classes == np.roll(classes, 1)) & ~opens)
    scores = np.array([chances[left : right + 1].mean() for left, right in zip(first, last, strict=True)])
    return _proposals(first, last, classes[first], scores, (outputs.shape[1] + 1) // 2)


def _proposals(first: Ints, last: Ints, classes: Ints, scores: np.ndarray, count: int) -> Proposals:
    """The method has decided, so each span has one class, and a score that the tagger passes on."""
    probabilities = np.zeros((len(first), count), np.float32)
    probabilities[np.arange(len(first)), classes] = np.maximum(scores, 2 * FLOOR)
    return Proposals(first, last, probabilities[:, 1:])
