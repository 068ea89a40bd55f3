"""What the other records say about each record: ridge regression on random features, leaving one out."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

COMPONENTS = 24
MOST_FEATURES = 768
RECORDS_PER_FEATURE = 8


def principal_components(descriptors: np.ndarray, count: int = COMPONENTS) -> np.ndarray:
    centred = descriptors - descriptors.mean(0, dtype=np.float64)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -count:]


class Neighbourhood:
    def __init__(
        self,
        blocks: list[np.ndarray],
        rng: np.random.Generator,
        ridge: float = 30.0,
        features=MOST_FEATURES,
        gain=1.0,
    ) -> None:
        """Each block is (records, any), and weighs as much as any other."""
        centred = (block - block.mean(0) for block in blocks)
        inputs = np.hstack([block / max(np.sqrt(block.var(0).sum()), 1e-12) for block in centred]).astype(
            np.float32
        )
        count = min(features, len(inputs) // RECORDS_PER_FEATURE + 1)
        hidden = gain * inputs @ rng.standard_normal(
            (inputs.shape[1], count), np.float32
        ) + rng.standard_normal(count, np.float32)
        features = np.hstack([3 * inputs, np.maximum(hidden, 0) / count**0.5 * 3])
        features -= features.mean(0)
        products = (features.T @ features).astype(np.float64) + ridge * np.eye(features.shape[1])
        whitening = solve_triangular(cholesky(products), np.eye(len(products)))
        self._basis = features @ whitening.astype(np.float32)
        self._leverage = np.einsum("rf,rf->r", self._basis, self._basis)[:, None]

    def predict(self, values: np.ndarray) -> np.ndarray:
        """(records, any) values, each from all the other records."""
        fitted = self._basis @ (self._basis.T @ values.astype(np.float32))
        return (fitted - self._leverage * values) / (1 - self._leverage)
