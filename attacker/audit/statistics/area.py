"""The AUC's interval: DeLong's variance, turned into a sample size for Wilson's interval.

The usual value +/- 1.96 standard errors collapses near 1, where an audit matters most.
"""

from scipy.special import ndtri

from attacker.audit.results import Estimate
from attacker.audit.statistics.means import ERROR_RATE, estimate, wilson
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
    area, deviations = curve.area, ndtri([error_rate / 2, 1 - error_rate / 2])
    return estimate(area, *wilson(area, equivalent_trials(curve), deviations))
