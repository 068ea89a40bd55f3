"""Whether members and held-out records are alike enough to be compared, where no coin made them so.

A cell is one class of one client.
"""

import numpy as np
from scipy.stats import chi2

from attacker.audit.statistics.roc import has_both_sides

_ALARM = 1e-3


def matched_weights(cells: np.ndarray, member: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """Rescale so that both sides weigh the same in every cell; None if no cell has both.

    Matching classes within each client is not enough for pooled figures: a client with more than its share
    of held-out records would let an attack score by recognizing the client.
    """
    members = np.bincount(cells, weights * member)[cells]
    held_out = np.bincount(cells, weights * ~member)[cells]
    scale = np.divide(members, held_out, out=np.zeros(len(cells)), where=held_out > 0)
    matched = weights * np.where(member, held_out > 0, scale)
    return matched if has_both_sides(member, matched) else None


def sides_differ(cells: np.ndarray, member: np.ndarray) -> bool:
    """Whether the share of members varies among cells by more than independent coins would give."""
    sizes = np.bincount(cells)
    members, sizes = np.bincount(cells, member)[sizes > 0], sizes[sizes > 0]
    chance = member.mean()
    statistic = ((members - sizes * chance) ** 2 / (sizes * chance * (1 - chance))).sum()
    return bool(len(sizes) > 1 and chi2.sf(statistic, len(sizes) - 1) < _ALARM)
