"""LiRA: a normal distribution of margins for each record's IN shadows, and one for its OUT shadows.

`target` is (records, views), `shadows` is (shadows, records, views) and `member` is (shadows, records).
Scores are averaged over the views.
"""

import numpy as np

from attacker.attacks import sides

LEAST_SPREAD = 1e-12


def lira_online(
    target: np.ndarray, shadows: np.ndarray, member: np.ndarray, per_record: bool = False
) -> np.ndarray:
    def log_density(centre: np.ndarray, side: np.ndarray) -> np.ndarray:
        spread = _spread(shadows, side, centre, per_record)
        return -np.log(spread) - ((target - centre) / spread) ** 2 / 2

    inside, outside = sides.both(shadows, member, sides.median)
    return (log_density(inside, member) - log_density(outside, ~member)).mean(1)


def lira_offline(
    target: np.ndarray, shadows: np.ndarray, member: np.ndarray, per_record: bool = False
) -> np.ndarray:
    """One-sided: an unusually low margin is no sign of membership."""
    _, outside = sides.both(shadows, member)
    return ((target - outside) / _spread(shadows, ~member, outside, per_record)).mean(1)


def _spread(shadows: np.ndarray, side: np.ndarray, centre: np.ndarray, per_record: bool) -> np.ndarray:
    counts = side.sum(0)
    residuals = shadows - centre
    # With one shadow a side every residual is zero, so the raw margins stand in.
    pooled = np.maximum(
        (residuals[side & (counts > 1)] if counts.max() > 1 else shadows[side]).std(), LEAST_SPREAD
    )
    if not per_record:
        return pooled
    own = np.sqrt(sides.mean((residuals - sides.mean(residuals, side)) ** 2, side))
    return np.where(own > LEAST_SPREAD, own, pooled)
