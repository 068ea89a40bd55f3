"""The judged records as the statistics see them: in a fixed order, weighted, and sliced into groups."""

from dataclasses import dataclass, replace

import numpy as np

from attacker.attacks.similar import cells_of
from attacker.audit.evidence import Evidence
from attacker.audit.statistics.balance import matched_weights
from attacker.audit.statistics.roc import Roc, has_both_sides, roc_curve


@dataclass(frozen=True)
class Sample:
    """Some rows of an `Evidence`, by record number, so that no sum depends on the order they came in."""

    rows: np.ndarray
    member: np.ndarray
    weights: np.ndarray | None

    @property
    def members(self) -> int:
        return int(self.member.sum())

    @property
    def held_out(self) -> int:
        return len(self.rows) - self.members

    @property
    def comparable(self) -> bool:
        return has_both_sides(self.member, self.weights)

    def curve(self, scores: np.ndarray) -> Roc:
        """`scores` has every row of the evidence."""
        return roc_curve(scores[self.rows], self.member, self.weights)

    def split(self, groups: np.ndarray, count: int) -> list["Sample"]:
        """One sample for each of `count` groups; `groups` has every row of the evidence."""
        own = groups[self.rows]
        order = np.argsort(own, kind="stable")
        return [
            Sample(self.rows[part], self.member[part], None if self.weights is None else self.weights[part])
            for part in np.split(order, np.searchsorted(own[order], np.arange(1, count)))
        ]


def whole_sample(evidence: Evidence) -> Sample:
    rows = np.argsort(evidence.records, kind="stable")
    sample = Sample(rows, evidence.member[rows].astype(bool), None)
    if not evidence.match_classes:
        return sample
    weights = matched_weights(cells_of(evidence.clients[rows], evidence.labels[rows]), sample.member)
    return replace(sample, weights=weights) if weights.any() else sample
