"""Rates at one threshold, with intervals that allow for the threshold being estimated too.

Two things are uncertain: how many held-out records lie above the true threshold, which is binomial, and what
share of members would lie above any one threshold. The interval is the middle 95% of the two together, summed
over a fixed lattice, so it needs no resampling and no seed.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import binom

from attacker.audit.results import Estimate, records_needed
from attacker.audit.statistics.means import ERROR_RATE, estimate, wilson
from attacker.audit.statistics.roc import Roc

# A Fibonacci lattice covers the unit square far more evenly than as many random points.
_POINTS, _STRIDE = 987, 610
_QUANTILES = (np.arange(_POINTS) + 0.5) / _POINTS
_MEMBER_NOISE = ndtri(_QUANTILES[np.arange(_POINTS) * _STRIDE % _POINTS])
_TAIL = int(_POINTS * ERROR_RATE / 2)


@lru_cache(maxsize=1024)
def _threshold_rates(held_out: int, fpr: float) -> np.ndarray:
    """For each point of the lattice, the sample's false-positive rate at the true threshold."""
    counts = np.arange(binom.ppf(_QUANTILES[-1], held_out, fpr) + 1)
    above = np.searchsorted(binom.cdf(counts, held_out, fpr), _QUANTILES)
    # The true threshold lies between two held-out scores, and each stands for it at half of the points.
    return (above - np.arange(_POINTS) % 2) / held_out


def tpr_estimate(curve: Roc, fpr: float) -> Estimate | None:
    """The best true-positive rate with a false-positive rate of at most `fpr`, or None if unresolved."""
    held_out = round(curve.held_out)
    if held_out < records_needed(fpr):
        return None
    found = curve.tpr[curve.point_at(_threshold_rates(held_out, fpr))]
    plausible = np.sort(wilson(found, curve.members, _MEMBER_NOISE))
    return estimate(float(curve.tpr[curve.point_at(fpr)]), plausible[_TAIL], plausible[-1 - _TAIL])


def fpr_estimate(curve: Roc, tpr: float) -> Estimate | None:
    """The least false-positive rate with a true-positive rate of at least `tpr`, or None if unresolved."""
    cleared = tpr_estimate(curve.mirrored(), 1 - tpr)
    return estimate(1 - cleared.value, 1 - cleared.high, 1 - cleared.low) if cleared else None
