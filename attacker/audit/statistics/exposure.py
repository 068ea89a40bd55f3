"""Which clients are more exposed than the rest, beyond what chance gives among so many."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from attacker.audit.statistics.area import equivalent_trials
from attacker.audit.statistics.roc import Roc


def holm(p_values: np.ndarray) -> np.ndarray:
    """Corrected so that flagging all below a level gives any false flag at most that often."""
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def exposure_p_values(curves: Sequence[Roc]) -> np.ndarray:
    """For each of two or more clients, the corrected p-value of "its AUC is no higher than the others'".

    The others' AUC is the mean of their own AUCs. Pooling their records would not do: under label skew,
    scores shift from client to client, and the pooled AUC can lie below that of every client.
    """
    areas = np.array([curve.area for curve in curves])
    trials = np.array([equivalent_trials(curve) for curve in curves])
    # Weighing by `trials` would lean on the clients whose variance came out low by chance.
    sizes = np.array([1 / (1 / curve.members + 1 / curve.held_out) for curve in curves])

    def others(values: np.ndarray) -> np.ndarray:
        return values.sum() - values

    rest = np.maximum(others(sizes * areas) / others(sizes), 0.5)
    common = np.clip((sizes * areas + others(sizes) * rest) / sizes.sum(), 0.5, 1 - 1e-9)
    variance = common * (1 - common) * (1 / trials + others(sizes**2 / trials) / others(sizes) ** 2)
    return holm(ndtr((rest - areas) / np.sqrt(variance)))
