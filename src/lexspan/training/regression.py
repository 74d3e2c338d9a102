"""Regression on arrays. It needs no torch, so the review's questions use it too."""

import numpy as np

_ROWS_AT_ONCE = 4096
_LOGISTIC_STEPS = 30


def ridge_left_out(
    features: np.ndarray, wanted: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    """Each row's outputs, less their mean, by a weighted ridge regression on all the other rows.

    (rows, columns), (rows, outputs), (rows,) -> (rows, outputs). `features` is overwritten.
    """
    weights = (weights / weights.mean())[:, None]
    roots = np.sqrt(weights)
    features -= weights.T @ features / len(features)
    features *= roots
    centred = (wanted - (weights * wanted).mean(axis=0)) * roots
    inverse = np.linalg.inv(features.T @ features + penalty * np.eye(features.shape[1], dtype=features.dtype))
    fitted = features @ (inverse @ (features.T @ centred))
    # A row's leverage is the share of its fit that comes from its own wanted outputs.
    parts = np.array_split(features, len(features) // _ROWS_AT_ONCE + 1)
    leverage = np.concatenate([(part @ inverse * part).sum(axis=1, keepdims=True) for part in parts])
    left_out: np.ndarray = (fitted - leverage * centred) / (1 - leverage) / roots
    return left_out


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def logistic(
    features: np.ndarray, wanted: np.ndarray, prior: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """The weights of a logistic regression, each drawn towards its prior by its penalty (a precision).

    (rows, columns), (rows,), (columns,), (columns,) -> (columns,). For a bias, add a column of ones.
    """
    # The curvature is never above this bound, so one inverse makes every step safe.
    inverse, weights = np.linalg.inv(features.T @ features / 4 + np.diag(penalties)), prior
    for _ in range(_LOGISTIC_STEPS):
        slope = features.T @ (wanted - sigmoid(features @ weights)) - penalties * (weights - prior)
        weights = weights + inverse @ slope
    return weights
