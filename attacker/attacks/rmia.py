"""RMIA: how much likelier the target finds a record's label than the shadows do.

`target` is (records,) and `shadows` is (shadows, records): logs of the label's tempered probability.
`member` is (shadows, records).
"""

import numpy as np
from scipy.special import log_expit

from attacker.attacks import sides
from attacker.attacks.signals import log_softmax, margins, of_label


def tempered(
    logits: np.ndarray, labels: np.ndarray, temperature: float, signal: str = "softmax"
) -> np.ndarray:
    """(records, classes) to the signal."""
    if signal == "margin":
        return log_expit(margins(logits, labels) / temperature)
    return of_label(log_softmax(logits.astype(np.float64) / temperature), labels)


def online_log_ratio(target: np.ndarray, shadows: np.ndarray, member: np.ndarray) -> np.ndarray:
    return target - np.logaddexp(*sides.both(shadows, member, log_mean)) + np.log(2)


def offline_log_ratio(
    target: np.ndarray, shadows: np.ndarray, member: np.ndarray, slope: float
) -> np.ndarray:
    """`slope` is the paper's a: the IN probability is taken to be a x OUT + 1 - a."""
    _, outside = sides.both(shadows, member, log_mean)
    with np.errstate(divide="ignore"):
        return target - np.logaddexp(np.log1p(slope) + outside, np.log1p(-slope)) + np.log(2)


def fitted_slope(target: np.ndarray, shadows: np.ndarray, member: np.ndarray) -> float:
    """The a for which IN = a x OUT + 1 - a holds on average over the records.

    Without IN shadows, the target is taken to lie midway between the two sides.
    """
    doubt = -np.expm1(shadows)
    outside = doubt[~member].mean()
    inside = doubt[member].mean() if member.any() else -2 * np.expm1(target).mean() - outside
    return float(np.clip(inside / max(outside, np.finfo(float).tiny), 0, 1))


def upper_half(shadows: np.ndarray) -> np.ndarray:
    """What ML Privacy Meter averages for a population record offline. No candidate's rank depends on it."""
    return np.sort(shadows, axis=0)[len(shadows) // 2 :]


def against_population(log_ratios: np.ndarray, population: np.ndarray, gamma: float = 1.0) -> np.ndarray:
    """The share of the population that each record beats by the factor `gamma`.

    Ties are broken by the ratio, by a millionth of one step.
    """
    beaten = np.searchsorted(np.sort(population), log_ratios - np.log(gamma))
    tie_break = np.searchsorted(np.sort(log_ratios), log_ratios) / len(log_ratios) * 1e-6
    return (beaten + tie_break) / len(population)


def log_mean(values: np.ndarray, side: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(sides.mean(np.exp(values), side), np.finfo(float).tiny))
