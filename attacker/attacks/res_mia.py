"""Res-MIA: how fast confidence decays as an image loses its resolution."""

import numpy as np

from attacker.attacks.signals import of_label


def decay_curves(log_probabilities: np.ndarray) -> np.ndarray:
    """(records, 1 + steps, classes), the original first, to the probability of its predicted class."""
    return np.exp(of_label(log_probabilities, log_probabilities[:, 0].argmax(1)))


def res_mia(curves: np.ndarray) -> np.ndarray:
    return (curves[:, 0] - curves[:, -1]) / (curves.shape[1] - 1)
