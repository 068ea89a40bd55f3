"""Per-record summaries of the IN and of the OUT shadows.

`values` is (shadows, records, ...) and `side` is (shadows, records), bool.
"""

from collections.abc import Callable

import numpy as np

Centre = Callable[[np.ndarray, np.ndarray], np.ndarray]


def spread_over(side: np.ndarray, values: np.ndarray) -> np.ndarray:
    return side.reshape(side.shape + (1,) * (values.ndim - 2))


def mean(values: np.ndarray, side: np.ndarray) -> np.ndarray:
    """NaN for a record without a shadow on that side."""
    with np.errstate(invalid="ignore"):
        return np.einsum("sr...,sr->r...", values, side) / spread_over(side, values).sum(0)


def median(values: np.ndarray, side: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.where(spread_over(side, values), values, np.nan), axis=0)
    count = spread_over(side, values).sum(0, keepdims=True)
    return (np.take_along_axis(ordered, (count - 1) // 2, 0) + np.take_along_axis(ordered, count // 2, 0))[
        0
    ] / 2


def both(values: np.ndarray, member: np.ndarray, centre: Centre = mean) -> tuple[np.ndarray, np.ndarray]:
    """The IN and the OUT centre. Where a record lacks one, it is the other moved by the usual gap."""
    inside, outside = centre(values, member), centre(values, ~member)
    whole = member.any(0) & ~member.all(0)
    gap = (inside - outside)[whole].mean(0) if whole.any() else 0.0
    return np.where(np.isnan(inside), outside + gap, inside), np.where(
        np.isnan(outside), inside - gap, outside
    )
