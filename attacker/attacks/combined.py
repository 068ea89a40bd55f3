"""A learned attack, fitted on shadows alone: each in turn stands in for the target, without its own group.

A few shadows tell only roughly what the target would have answered without a record. Much of the error is
the target's own quirk, which it shares among records that look alike, so those records help to correct it.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from attacker.attacks import rmia, sides
from attacker.attacks.signals import margins, of_label
from attacker.attacks.similar import Neighbourhood, cells_of, mean_of_others, principal_components
from attacker.attacks.table import ShadowTable, Signals

STAND_INS = 8
FEWEST_RECORDS = 200
NETWORKS = 3
STEPS = 600
BATCH = 500
MOST_EPOCHS = 30
PENALTY = 4000  # on the weights, shared among the examples
MOST_WEIGHT = 0.85  # of the learned score, against RMIA
HALF_EVIDENCE = 25
_RATIO_COLUMN = 0


@dataclass(frozen=True)
class Candidates:
    labels: np.ndarray
    clients: np.ndarray
    descriptors: np.ndarray | None = None  # (records, any): what each looks like


def can_learn(table: ShadowTable) -> bool:
    return len(set(table.groups)) > 1 and table.member.shape[1] >= FEWEST_RECORDS


def combined(
    target: Signals, tables: Sequence[ShadowTable], candidates: Candidates, rng: np.random.Generator
) -> np.ndarray:
    """`tables` starts with the source that is most like the target. If none can teach, it is RMIA."""
    first = tables[0]
    ratio = rmia.online_log_ratio(target.tempered[0], first.signals.tempered, first.member)
    teacher = next(filter(can_learn, tables), None)
    if teacher is None:
        return ratio
    # Training depends on the order of its examples, so they are put in one that the rows do not decide.
    order = np.lexsort((first.signals.margins[0, :, 0], *target.margins[0].T, candidates.labels))
    looks = [] if candidates.descriptors is None else [principal_components(candidates.descriptors[order])]

    def reference(table: ShadowTable, without: int | None = None) -> _Reference:
        return _Reference(table, np.flatnonzero(table.groups != without), order, candidates, looks, rng)

    others = [reference(table) for table in tables if table is not teacher]

    def features(signals: Signals, model: int, own: _Reference) -> np.ndarray:
        columns = np.hstack([each.features(signals, model) for each in (own, *others)])
        return ((columns - columns.mean(0)) / np.maximum(columns.std(0), 1e-9)).astype(np.float32)

    stand_ins = np.arange(min(STAND_INS, len(teacher.signals.level_logits)))
    examples, answers = [], []
    for group in np.unique(teacher.groups[stand_ins]):
        rest = reference(teacher, without=group)
        for model in stand_ins[teacher.groups[stand_ins] == group]:
            examples.append(features(teacher.signals, model, rest))
            answers.append(teacher.member[model, order])
    inputs, truth = np.vstack(examples), np.hstack(answers)
    learned = np.empty(len(order))
    learned[order] = _log_odds(inputs, truth, features(target, 0, reference(teacher)), rng)
    # RMIA needs no stand-ins, so it holds the score up where they are unlike the target, and takes over where
    # they hardly leak: `evidence` is RMIA's correlation with their coins, in standard errors, squared.
    evidence = (inputs[:, _RATIO_COLUMN] @ (2.0 * truth - 1)) ** 2 / len(truth)
    weight = MOST_WEIGHT * evidence / (evidence + HALF_EVIDENCE)
    return weight * _as_normal(learned) + (1 - weight) * _as_normal(ratio)


class _Reference:
    """What some shadows expect of each record, and how a model departs from that."""

    def __init__(
        self,
        table: ShadowTable,
        shadows: np.ndarray,
        order: np.ndarray,
        candidates: Candidates,
        looks: list[np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        signals, self._order, self._labels = table.signals, order, candidates.labels[order]

        def both(values: np.ndarray, centre: sides.Centre = sides.mean) -> tuple[np.ndarray, np.ndarray]:
            kept = shadows[shadows < len(values)]
            inside, outside = sides.both(values[kept], table.member[kept], centre)
            return inside[order], outside[order]

        inside, outside = both(signals.level_margins)
        self._middle, gap = (inside + outside) / 2, inside - outside
        self._logits = np.mean(both(signals.level_logits), axis=0)
        self._log_mean = np.logaddexp(*both(signals.tempered, rmia.log_mean))
        self._similar = Neighbourhood([self._logits, *looks], rng)
        clients = candidates.clients[order]
        self._cells = cells_of(clients, self._labels)
        shared_gaps = [mean_of_others(gap[:, 0], groups) for groups in (clients, self._labels, self._cells)]
        self._expected = np.column_stack([self._middle, gap[:, 0], gap.mean(1), *shared_gaps])

    def features(self, signals: Signals, model: int) -> np.ndarray:
        own, logits = signals.level_margins[model, self._order], signals.level_logits[model, self._order]
        fitted = self._logits + self._similar.predict(logits - self._logits)
        fitted_margin = margins(fitted, self._labels)
        return np.column_stack(
            [
                signals.tempered[model, self._order] - self._log_mean,
                self._expected,
                own - self._middle,
                mean_of_others(own[:, 0] - self._middle[:, 0], self._cells),
                fitted_margin,
                margins(logits, self._labels) - fitted_margin,
                of_label(logits - fitted, self._labels),
                of_label(logits - self._logits, self._labels),
            ]
        )


def _log_odds(
    examples: np.ndarray, answers: np.ndarray, asked: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning  # a second to import
    from sklearn.neural_network import MLPClassifier

    total = np.zeros(len(asked))
    for _ in range(NETWORKS):
        rows = rng.permutation(len(examples))[: STEPS * BATCH]
        epochs = min(STEPS * BATCH // len(rows), MOST_EPOCHS)
        network = MLPClassifier(
            (32,),
            alpha=PENALTY / min(len(rows), 40_000),
            batch_size=min(BATCH, len(rows)),
            learning_rate_init=0.01,
            max_iter=epochs,
            random_state=int(rng.integers(2**31)),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(examples[rows], answers[rows])
        # Not `predict_proba`, which rounds to 1 at the top of the ranking.
        total += np.maximum(asked @ network.coefs_[0] + network.intercepts_[0], 0) @ network.coefs_[1][:, 0]
    return total


def _as_normal(scores: np.ndarray) -> np.ndarray:
    return ndtri((rankdata(scores) - 0.5) / len(scores))
