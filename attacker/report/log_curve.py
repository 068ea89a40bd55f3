"""A ROC curve on logarithmic axes, thinned to what a small plot can show."""

from math import ceil, log10

import numpy as np

from attacker.audit.statistics.roc import Roc

_STEPS = 150


def decades(curve: Roc) -> list[float]:
    """The axes' ticks, from just below one held-out record's share up to 1."""
    return [10.0**power for power in range(-max(ceil(log10(curve.held_out) - 1e-9), 1), 1)]


def log_points(curve: Roc) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the staircase, (fpr, tpr). What lies below the axes is drawn on them."""
    least = decades(curve)[0]
    points = np.unique(curve.point_at(np.geomspace(least, 1, _STEPS)))
    fpr, tpr = np.maximum(curve.fpr[points], least), np.maximum(curve.tpr[points], least)
    return np.repeat(fpr, 2)[1:], np.repeat(tpr, 2)[:-1]
