"""The AUC's interval: DeLong's variance, turned into a sample size for Wilson's interval.

The usual value +/- 1.96 standard errors collapses near 1, where an audit matters most.
"""

from math import sqrt

from scipy.special import ndtri

from attacker.audit.results import Estimate
from attacker.audit.statistics.means import ERROR_RATE, estimate
from attacker.audit.statistics.roc import Roc


def equivalent_trials(curve: Roc) -> float:
    """How many coin tosses would pin down a share as well as these records pin down the AUC."""
    area = curve.area
    outscored = 1 - (curve.fpr[1:] + curve.fpr[:-1]) / 2  # by a member at each distinct score
    outscoring = (curve.tpr[1:] + curve.tpr[:-1]) / 2  # a held-out record at each distinct score
    variance = float(
        curve.member_squares @ (outscored - area) ** 2 + curve.held_out_squares @ (outscoring - area) ** 2
    )
    # One imagined record of the worst kind. Where the sample shows no variance, as at an AUC of 1, this
    # leaves the size of the smaller side, which holds for any distribution of scores.
    record = 1 / min(curve.members, curve.held_out)
    return (area * (1 - area) + record) / (variance + record**2)


def auc_estimate(curve: Roc, error_rate: float = ERROR_RATE) -> Estimate:
    area = curve.area
    pull = float(ndtri(error_rate / 2)) ** 2 / equivalent_trials(curve)
    centre, reach = area + pull / 2, sqrt(pull * (area * (1 - area) + pull / 4))
    return estimate(area, (centre - reach) / (1 + pull), (centre + reach) / (1 + pull))
