"""Small steps on arrays that have a row for each word."""

import numpy as np

from lexspan.text.words import Ints


def following(values: np.ndarray) -> np.ndarray:
    """The next word's values."""
    return np.roll(values, -1, axis=0)


def preceding(values: np.ndarray) -> np.ndarray:
    return np.roll(values, 1, axis=0)


def group_means(groups: Ints, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """(rows,), (rows,) or (rows, columns) -> the mean of each group's rows."""
    weights = np.ones(len(groups)) if weights is None else weights
    columns = values.reshape(len(values), -1).T
    sums = np.stack([np.bincount(groups, column * weights) for column in columns], axis=1)
    means = sums / np.maximum(np.bincount(groups, weights), 1e-9)[:, None]
    return np.asarray(means.reshape(-1, *values.shape[1:]))


def few_of_each(keys: Ints, most: int) -> Ints:
    """The places of at most so many of each key, from all over the array."""
    shuffled = np.random.default_rng(0).permutation(len(keys))
    order = shuffled[np.argsort(keys[shuffled], kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
    return np.sort(order[ranks < most])


def folds_of(keys: Ints, count: int) -> Ints:
    """A fold for each key, as if by lot."""
    return (keys * 2_654_435_761 >> 9) % count


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + 1e-6)


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / lengths(vectors)[:, None])


def name_likeness(by_label: np.ndarray) -> np.ndarray:
    """(rows, labels) -> (rows,). What is half like each of two labels is still well like a name."""
    return np.asarray(lengths(by_label.clip(min=0)) + by_label.max(axis=1).clip(max=0))
