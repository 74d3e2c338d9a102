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


def ridge(
    features: np.ndarray, rows: np.ndarray, wanted: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    """Every row's outputs, by a regression on some `rows`. `penalty` is in units of a column's variance."""
    centre, roots = _centring(features[rows], weights)
    examples = (features[rows] - centre) * roots
    gram, mean = examples.T @ examples, np.average(wanted, axis=0, weights=weights)
    slopes = np.linalg.solve(gram + _restraint(gram, penalty), examples.T @ ((wanted - mean) * roots))
    return np.asarray(features @ slopes.astype(np.float32) - centre @ slopes + mean)


def ridge_out_of_fold(
    features: np.ndarray,
    folds: np.ndarray,
    rows: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """As `ridge`, less the mean, but a row's outputs come from the `rows` of the other folds alone."""
    centre, roots = _centring(features[rows], weights)
    centred = ((wanted - np.average(wanted, axis=0, weights=weights)) * roots).astype(np.float32)
    grams, moments = [], []
    for fold in range(folds.max() + 1):
        own = folds[rows] == fold
        examples = (features[rows[own]] - centre) * roots[own]
        grams.append(examples.T @ examples)
        moments.append(examples.T @ centred[own])
    gram, moment = np.sum(grams, axis=0), np.sum(moments, axis=0)
    gram += _restraint(gram, penalty)
    outputs = np.zeros((len(features), wanted.shape[1]), np.float32)
    for fold, (own_gram, own_moment) in enumerate(zip(grams, moments, strict=True)):
        slopes = np.linalg.solve(gram - own_gram, moment - own_moment)
        outputs[folds == fold] = features[folds == fold] @ slopes - centre @ slopes
    return outputs


def _centring(features: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean, and the root of each row's share of the weight."""
    shares = (weights / weights.sum()).astype(np.float32)
    return shares @ features, np.sqrt(shares)[:, None]


def _restraint(gram: np.ndarray, penalty: float) -> np.ndarray:
    return np.asarray((penalty * gram.diagonal().mean() + 1e-9) * np.eye(len(gram), dtype=gram.dtype))


def logit(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(chances / (1 - chances)))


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
