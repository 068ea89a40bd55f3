"""A lower bound on epsilon, after *Privacy Auditing with One (1) Training Run*."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import binom

from attacker.audit.statistics.means import ERROR_RATE

_FEWEST_GUESSES = 8  # fewer prove nothing once the search is paid for, even if all are right
_LARGEST_EPSILON = 30.0


def _p_value(epsilon: float, records: int, guesses: int, right: int, delta: float) -> float:
    """Bounds the chance of so many right guesses against an (epsilon, delta)-private training."""
    chance = expit(epsilon)
    shortfalls = np.arange(1, right + 1)
    within = np.cumsum(binom.pmf(right - shortfalls, guesses, chance))
    slack = 2 * records * delta * np.max(within / shortfalls, initial=0)
    return float(binom.sf(right - 1, guesses, chance) + slack)


def epsilon_from_guesses(
    records: int, guesses: int, right: int, delta: float, error_rate: float = ERROR_RATE, floor: float = 0
) -> float:
    """The largest epsilon ruled out by a number of guesses fixed beforehand, or `floor` if that is more."""

    def excess(epsilon: float) -> float:
        return _p_value(epsilon, records, guesses, right, delta) - error_rate

    return floor if excess(floor) >= 0 else float(brentq(excess, floor, _LARGEST_EPSILON, xtol=1e-8))


def epsilon_lower_bound(scores: np.ndarray, member: np.ndarray, delta: float) -> float:
    """The best bound over a ladder of guess counts, with the error rate divided among all that are tried.

    Valid only if each record was a member by its own fair coin. Tied scores get the same guess.
    """
    ranked = np.sort(scores)
    tries = []
    count = len(scores) // 2
    while count >= _FEWEST_GUESSES:
        top, bottom = scores >= ranked[-count], scores <= ranked[count - 1]
        # Some attacks are sure only of members, and others, such as the loss, only of held-out records.
        guessed_in, guessed_out = member[top & ~bottom], ~member[bottom & ~top]
        tries += [guessed_in, guessed_out, np.append(guessed_in, guessed_out)]
        count //= 3
    best = 0.0
    for right in tries:
        best = epsilon_from_guesses(
            len(scores), len(right), int(right.sum()), delta, ERROR_RATE / len(tries), floor=best
        )
    return best
