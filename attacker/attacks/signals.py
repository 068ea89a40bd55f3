"""What attacks read: a few numbers per model and record, in float64, from log-probabilities."""

import numpy as np


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Over the last axis. SciPy's is several times slower on short rows."""
    peak = values.max(-1)
    return peak + np.log(np.exp(values - peak[..., None]).sum(-1))


def log_softmax(logits: np.ndarray) -> np.ndarray:
    logits = logits.astype(np.float64)
    return logits - log_sum_exp(logits)[..., None]


def of_label(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(records, ..., classes) to (records, ...)."""
    return values[np.arange(len(labels)), ..., labels]


def margins(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The label's log-odds: (records, ..., classes) to (records, ...)."""
    others = logits.astype(np.float64)
    own = of_label(others, labels)
    others[np.arange(len(labels)), ..., labels] = -np.inf
    return own - log_sum_exp(others)
