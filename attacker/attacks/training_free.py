"""Attacks that read one answer of the target: (records, classes) log-probabilities."""

import numpy as np

from attacker.attacks.signals import log_sum_exp, margins, of_label


def loss(log_probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The margin ranks as minus the loss does, and keeps its precision near probability 1."""
    return margins(log_probabilities, labels)


def confidence(log_probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return margins(log_probabilities, log_probabilities.argmax(1))


def entropy(log_probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return (np.exp(log_probabilities) * log_probabilities).sum(1)


def modified_entropy(log_probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    log_rest = _log_complement(log_probabilities)
    terms = np.exp(log_probabilities) * log_rest
    terms[np.arange(len(labels)), labels] = np.exp(of_label(log_rest, labels)) * of_label(
        log_probabilities, labels
    )
    return terms.sum(1)


def _log_complement(log_probabilities: np.ndarray) -> np.ndarray:
    """ln(1 - p). For the likeliest class it is summed from the others, as 1 - p may round to 0."""
    top = np.arange(len(log_probabilities)), log_probabilities.argmax(1)
    others = log_probabilities.copy()
    others[top] = -np.inf
    result = np.log1p(-np.exp(others))
    result[top] = log_sum_exp(others)
    return result


TRAINING_FREE = {
    "loss": loss,
    "confidence": confidence,
    "entropy": entropy,
    "modified-entropy": modified_entropy,
}
