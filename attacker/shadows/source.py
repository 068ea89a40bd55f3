"""What every source of shadows is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import nn

from attacker.shadows.settings import shadow_records
from fl.plan import Plan
from fl.seeds import derive, stream
from fl.stages import Stages
from fl.training.trainer import Trainer
from fl.training.weights import Arrays
from fl.work import Work


def _no_target(_: np.ndarray) -> np.ndarray:
    raise LookupError("there is no single target to ask")


@dataclass(frozen=True)
class Knowledge:
    """All that the attacker has. The plan's seed is its own, and tells nothing of the target's."""

    plan: Plan
    stages: Stages
    ask_target: Callable[[np.ndarray], np.ndarray] = _no_target  # record numbers to log-probabilities

    def seed(self, *purpose: str | int) -> int:
        return derive(self.plan.settings.seed, *purpose)

    @property
    def auxiliary(self) -> np.ndarray:
        """Marks the records that are no candidate, nor a duplicate of one."""
        split = self.plan.split
        return split.in_use & ~np.isin(split.originals, split.candidates)

    @property
    def records_per_shadow(self) -> int:
        counts = int(self.plan.split.in_use.sum()), int(self.auxiliary.sum())
        return shadow_records(*counts, self.plan.settings.data.member_fraction)

    def pair(self, *purpose: str | int) -> tuple[np.ndarray, np.ndarray]:
        """Two fresh sets of coins, with each candidate in exactly one."""
        split, auxiliary = self.plan.split, self.auxiliary
        wanted = self.records_per_shadow - (split.in_use & ~auxiliary).sum() / 2
        chance = np.where(auxiliary, np.clip(wanted / max(1, auxiliary.sum()), 0, 1), 0.5)
        draws = stream(self.seed(*purpose), "coins").random(len(auxiliary))
        return split.coins(draws, chance), split.coins(1 - draws, chance)


@dataclass(frozen=True)
class Shadow:
    path: Path  # of its weights
    member: np.ndarray  # per record
    group: int  # shadows of one group share coins or weights, so they are left out together
    open: Callable[[Trainer, Arrays], nn.Module] = Trainer.load
    variant: str = ""  # tells apart the shadows that one file holds


@dataclass(frozen=True)
class ShadowSet:
    works: dict[str, list[Work]]  # phases in order, under their labels
    shadows: list[Shadow]
    online: bool = True  # False if only its OUT side resembles the target
