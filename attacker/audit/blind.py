"""Whether a user's members and held-out records, which no coin made alike, differ without the model."""

import numpy as np

from attacker.attacks.similar import cells_of
from attacker.audit.descriptors import describe
from attacker.audit.statistics.balance import matched_weights
from fl.data.dataset import Dataset

FOLDS = 10
SHRINKAGE = 0.02
SMALLEST_CLIENT_MODEL = 40  # records


def blind_scores(
    dataset: Dataset,
    records: np.ndarray,
    member: np.ndarray,
    clients: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """How much each record looks like a member to a classifier that never sees the model.

    `member` and `clients` have one row per entry of `records`. Each fold is scored by a classifier
    fitted to the folds before it. With the usual rotation of folds, any two records would vouch for each
    other twice, and the AUC would scatter more widely than its interval allows, with false alarms.
    """
    features = describe(dataset, records, rng)
    cells = cells_of(clients, dataset.labels[records])
    weights = matched_weights(cells, member)
    folds = _folds(cells * 2 + member, rng)
    sides = np.where(member, 1.0, -1.0)
    scores = _predict_in_turn(features, sides, weights, folds)

    # Shifts that go one way at one client and another way at the next cancel out above.
    by_client = np.argsort(clients, kind="stable")
    groups = np.split(by_client, np.flatnonzero(np.diff(clients[by_client])) + 1)
    for rows in groups if len(groups) > 1 else ():
        if len(rows) >= SMALLEST_CLIENT_MODEL:
            scores[rows] += _predict_in_turn(features[rows], sides[rows], weights[rows], folds[rows])
    return scores


def _folds(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deals each stratum evenly from a random first fold, so that every fold has the mix of the whole."""
    order = np.lexsort((rng.random(len(strata)), strata))
    folds = np.empty(len(strata), np.int64)
    folds[order] = np.arange(len(strata))
    return (folds + rng.integers(FOLDS, size=strata.max() + 1)[strata]) % FOLDS


def _predict_in_turn(
    features: np.ndarray, sides: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Weighted ridge regression of `sides`. The first fold has nothing before it and scores 0."""
    features = features - features.mean(axis=0)
    width = features.shape[1]
    products, moments, scores = np.zeros((width, width)), np.zeros(width), np.zeros(len(sides))
    for fold in range(FOLDS - 1):
        rows, following = folds == fold, folds == fold + 1
        weighted = features[rows] * weights[rows, None]
        products += weighted.T @ features[rows]
        moments += weighted.T @ sides[rows]
        # The first term is for few records, the second for features that nearly repeat each other.
        ridge = width + SHRINKAGE * np.trace(products) / width
        scores[following] = features[following] @ np.linalg.solve(products + ridge * np.eye(width), moments)
    return scores
