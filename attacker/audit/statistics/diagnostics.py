"""The three diagnostics of a shadow set, from *Toward Efficient Inference Attacks*."""

import numpy as np

_LEAST_VARIANCE = 1e-12  # constant margins then overlap with the same constant, and with nothing else


def consistency(shadow_margins: np.ndarray, target_margins: np.ndarray) -> float | None:
    """The Bhattacharyya coefficient of normals fitted to both: 1 if alike, 0 if apart. None if too few."""
    samples = [margins[np.isfinite(margins)].astype(float) for margins in (shadow_margins, target_margins)]
    if min(map(len, samples)) < 2:
        return None
    gap = samples[0].mean() - samples[1].mean()
    first, second = (max(sample.var(), _LEAST_VARIANCE) for sample in samples)
    total = first + second
    return float(np.sqrt(2 * np.sqrt(first * second) / total) * np.exp(-(gap**2) / (4 * total)))


def diversity(entropy_by_count: np.ndarray) -> float | None:
    """Nats of entropy that the shadows' mean output gains from the first shadow to all. None for one."""
    return float(entropy_by_count[-1] - entropy_by_count[0]) if len(entropy_by_count) > 1 else None


def randomness(member: np.ndarray) -> int | None:
    """Distinct training subsets in `member` (shadows, candidates). None if none holds a candidate."""
    return len({row.tobytes() for row in np.packbits(member, axis=1)}) if member.any() else None
