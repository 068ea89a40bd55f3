"""What the other records say about each record."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

COMPONENTS = 32
MOST_FEATURES = 768
RECORDS_PER_FEATURE = 8
RIDGE = 2.0
PRIOR_RECORDS = 10  # a group's mean is shrunk as if it had that many more records at the overall mean


def principal_components(descriptors: np.ndarray) -> np.ndarray:
    centred = descriptors - descriptors.mean(0, dtype=np.float64)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -COMPONENTS:]


def cells_of(clients: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Numbers each record's pair of client and class."""
    return np.unique(clients.astype(np.int64) * (int(labels.max()) + 1) + labels, return_inverse=True)[1]


def mean_of_others(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each record, how far the rest of its group lies from the overall mean."""
    centred = values - values.mean()
    return (np.bincount(groups, centred)[groups] - centred) / (
        np.bincount(groups)[groups] - 1 + PRIOR_RECORDS
    )


class Neighbourhood:
    """Ridge regression on random features, which acts as a kernel's at a cost linear in the records."""

    def __init__(self, blocks: list[np.ndarray], rng: np.random.Generator) -> None:
        """Each block is (records, any), and weighs as much as any other."""
        scaled = [(block - block.mean(0)) / max(np.sqrt(block.var(0).sum()), 1e-12) for block in blocks]
        inputs = np.hstack(scaled).astype(np.float32)
        count = min(MOST_FEATURES, len(inputs) // RECORDS_PER_FEATURE + 1)
        hidden = inputs @ rng.standard_normal((inputs.shape[1], count), np.float32)
        hidden += rng.standard_normal(count, np.float32)
        features = np.hstack([inputs, np.maximum(hidden, 0, out=hidden) * count**-0.5])
        features -= features.mean(0)
        products = (features.T @ features).astype(np.float64) + RIDGE * np.eye(features.shape[1])
        self._basis = features @ solve_triangular(cholesky(products), np.eye(len(products))).astype(
            np.float32
        )
        self._leverage = np.minimum(np.einsum("rf,rf->r", self._basis, self._basis), 0.99)[:, None]

    def predict(self, values: np.ndarray) -> np.ndarray:
        """(records, any) values, each from all the other records."""
        fitted = self._basis @ (self._basis.T @ values.astype(np.float32))
        return (fitted - self._leverage * values) / (1 - self._leverage)
