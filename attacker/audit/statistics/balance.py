"""Whether members and held-out records are alike enough to be compared, where no coin made them so.

A cell is one class of one client.
"""

import numpy as np
from scipy.stats import chi2

_ALARM = 1e-3


def matched_weights(cells: np.ndarray, member: np.ndarray) -> np.ndarray:
    """1 for members, and for a cell's held-out records as much in all. 0 where a cell lacks a side.

    Matching classes within each client is not enough for pooled figures: a client with more than its share
    of held-out records would let an attack score by recognizing the client.
    """
    members, held_out = np.bincount(cells, member)[cells], np.bincount(cells, ~member)[cells]
    return np.where(member, held_out > 0, members / np.maximum(held_out, 1))


def sides_differ(cells: np.ndarray, member: np.ndarray) -> bool:
    """Whether the share of members varies among cells by more than independent coins would give."""
    sizes = np.bincount(cells)
    members, sizes = np.bincount(cells, member)[sizes > 0], sizes[sizes > 0]
    chance = member.mean()
    statistic = ((members - sizes * chance) ** 2 / (sizes * chance * (1 - chance))).sum()
    return bool(len(sizes) > 1 and chi2.sf(statistic, len(sizes) - 1) < _ALARM)
