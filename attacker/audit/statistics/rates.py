"""Rates at one threshold, with intervals that allow for the threshold being estimated too.

Two things are uncertain: how many held-out records lie above the true threshold, which is binomial, and what
share of members would lie above any one threshold. The interval is the middle 95% of the two together, summed
over a fixed lattice, so it needs no resampling and no seed.
"""

from functools import lru_cache
from math import ceil

import numpy as np
from scipy.special import ndtri
from scipy.stats import binom

from attacker.audit.results import Estimate
from attacker.audit.statistics.means import ERROR_RATE, estimate
from attacker.audit.statistics.roc import Roc

LEAST_ERRORS = 5  # expected at a threshold, for a rate to be reported

# A Fibonacci lattice covers the unit square far more evenly than as many random points.
_POINTS, _STRIDE = 987, 610
_QUANTILES = (np.arange(_POINTS) + 0.5) / _POINTS
_MEMBER_NOISE = ndtri(_QUANTILES[np.arange(_POINTS) * _STRIDE % _POINTS])
_TAIL = int(_POINTS * ERROR_RATE / 2)


def records_needed(error_rate: float) -> int:
    """The fewest records on one side that resolve this rate of errors on that side."""
    return ceil(round(LEAST_ERRORS / error_rate, 6))


@lru_cache(maxsize=1024)
def _false_positives(held_out: int, fpr: float) -> np.ndarray:
    counts = np.arange(binom.ppf(_QUANTILES[-1], held_out, fpr) + 1)
    return np.searchsorted(binom.cdf(counts, held_out, fpr), _QUANTILES)


def tpr_estimate(curve: Roc, fpr: float) -> Estimate | None:
    """The best true-positive rate with a false-positive rate of at most `fpr`, or None if unresolved."""
    held_out, members = round(curve.held_out), curve.members
    if held_out < records_needed(fpr):
        return None
    above = _false_positives(held_out, fpr)

    def lattice(false_positives: np.ndarray, nudge: float) -> np.ndarray:
        found = curve.tpr[curve.point_at(false_positives / held_out)] * members
        # On the arcsine scale a share's noise no longer depends on the share.
        angle = np.arcsin(np.sqrt(np.clip((found + nudge) / members, 0, 1)))
        return np.sort(np.sin(np.clip(angle + _MEMBER_NOISE / (2 * np.sqrt(members)), 0, np.pi / 2)) ** 2)

    # The true threshold lies between two held-out scores, and each end takes the one that widens it.
    low, high = lattice(above - 1, 0)[_TAIL], lattice(above, 0.5)[-1 - _TAIL]
    return estimate(float(curve.tpr[curve.point_at(fpr)]), low, high)


def fpr_estimate(curve: Roc, tpr: float) -> Estimate | None:
    """The least false-positive rate with a true-positive rate of at least `tpr`, or None if unresolved."""
    cleared = tpr_estimate(curve.mirrored(), 1 - tpr)
    return estimate(1 - cleared.value, 1 - cleared.high, 1 - cleared.low) if cleared else None
