"""Intervals for a share of records, and for the mean of a few runs."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

from attacker.audit.results import Estimate

ERROR_RATE = 0.05


def estimate(value: float, low: float, high: float) -> Estimate:
    """An estimate in [0, 1] whose interval holds its value."""
    return Estimate(value=value, low=max(0.0, min(low, value)), high=min(1.0, max(high, value)))


def wilson(observed: float | np.ndarray, trials: float, deviations: float | np.ndarray) -> np.ndarray:
    """The true share that lies `deviations` of its own standard deviations above the observed one."""
    # A quarter of a trial outward closes the gaps in Wilson's coverage next to 0 and 1.
    observed = np.clip(observed + np.sign(deviations) / (4 * trials), 0, 1)
    pull = deviations**2 / trials
    reach = deviations * np.sqrt((observed * (1 - observed) + pull / 4) / trials)
    return (observed + pull / 2 + reach) / (1 + pull)


def share(hits: np.ndarray, weights: np.ndarray | None = None) -> Estimate | None:
    """The mean of `hits`, each in [0, 1], with Clopper and Pearson's interval. None without records."""
    weights = np.ones(len(hits)) if weights is None else weights
    if not weights.any():
        return None
    value = float(np.average(hits, weights=weights))
    size = weights.sum() ** 2 / (weights**2).sum()
    right, wrong = value * size, (1 - value) * size
    low = betaincinv(right, wrong + 1, ERROR_RATE / 2) if right > 0 else 0.0
    high = betaincinv(right + 1, wrong, 1 - ERROR_RATE / 2) if wrong > 0 else 1.0
    return estimate(value, low, high)


def mean_of_runs(shares: Sequence[float]) -> Estimate:
    """Student's interval over two or more independent runs, so it includes the luck of training."""
    value = float(np.mean(shares))
    reach = stdtrit(len(shares) - 1, 1 - ERROR_RATE / 2) * np.std(shares, ddof=1) / np.sqrt(len(shares))
    return estimate(value, value - reach, value + reach)


def mean_of_estimates(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """One per run. A single run keeps its own interval, and one that is missing leaves no mean."""
    if not all(estimates):
        return None
    return mean_of_runs([each.value for each in estimates if each]) if len(estimates) > 1 else estimates[0]
