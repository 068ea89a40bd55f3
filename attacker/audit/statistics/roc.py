"""The ROC curve, with tied scores taken together, and the figures read from it."""

from dataclasses import dataclass

import numpy as np

ROUNDING = 1e-12  # 5 / 50 must count as a rate of 0.1, however it was summed


@dataclass(frozen=True)
class Roc:
    """One point per distinct score, from the highest down, after the origin.

    The squares sum each side's squared shares of the weight at each distinct score; variances need them.
    """

    fpr: np.ndarray
    tpr: np.ndarray
    held_out_squares: np.ndarray
    member_squares: np.ndarray

    @property
    def members(self) -> float:
        """Kish's effective number: the plain count where the weights are equal."""
        return float(1 / self.member_squares.sum())

    @property
    def held_out(self) -> float:
        return float(1 / self.held_out_squares.sum())

    @property
    def area(self) -> float:
        return float(np.clip(np.trapezoid(self.tpr, self.fpr), 0, 1))

    def point_at(self, fpr: float | np.ndarray) -> np.ndarray:
        """The index of the best point whose false-positive rate is at most `fpr`. No interpolation."""
        return np.maximum(np.searchsorted(self.fpr, fpr + ROUNDING, side="right") - 1, 0)

    def mirrored(self) -> "Roc":
        """The curve for finding held-out records by their low scores."""
        return Roc(
            1 - self.tpr[::-1], 1 - self.fpr[::-1], self.member_squares[::-1], self.held_out_squares[::-1]
        )


def has_both_sides(member: np.ndarray, weights: np.ndarray | None = None) -> bool:
    counted = member if weights is None else member[weights > 0]
    return bool(counted.any() and not counted.all())


def roc_curve(scores: np.ndarray, member: np.ndarray, weights: np.ndarray | None = None) -> Roc:
    """All three have shape (records,); a higher score means member."""
    scores, member = np.asarray(scores), np.asarray(member, dtype=bool)
    if np.isnan(scores).any():
        raise ValueError("scores must not be NaN")
    if not has_both_sides(member, weights):
        raise ValueError("a ROC curve needs both members and held-out records")
    distinct, rank = np.unique(scores, return_inverse=True)
    rank = len(distinct) - 1 - rank

    def sweep(side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weight = side.astype(float) if weights is None else side * weights.astype(float)
        reached = np.cumsum(np.bincount(rank, weight))
        return np.append(0, reached / reached[-1]), np.bincount(rank, weight**2) / reached[-1] ** 2

    (fpr, held_out_squares), (tpr, member_squares) = sweep(~member), sweep(member)
    return Roc(fpr, tpr, held_out_squares, member_squares)
