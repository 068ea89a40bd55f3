"""The shadows' answers on the candidates."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from attacker.blackbox import BlackBox, log_probabilities
from attacker.shadows.source import Knowledge, Shadow
from attacker.views import View
from fl.clock import SharedClock
from fl.link import Link
from fl.progress import Advance
from fl.training.trainer import Trainer
from fl.training.weights import Arrays, load_arrays, save_arrays


@dataclass(frozen=True)
class Readout:
    """One shadow's (candidates, views, classes) log-probabilities, kept as a stage."""

    knowledge: Knowledge
    shadow: Shadow
    views: Sequence[View]
    steps = 1

    @cached_property
    def path(self) -> Path:
        views = [asdict(view) for view in self.views]
        candidates = self.knowledge.plan.split.candidates
        return self.knowledge.stages.path(
            "outputs", self.shadow.path.name, self.shadow.variant, views, candidates
        )

    def train(self, link: Link, clock: SharedClock, advance: Advance) -> None:
        with clock.share() as lap:
            job = partial(
                _query,
                self.shadow,
                load_arrays(self.shadow.path),
                self.knowledge.plan.split.candidates,
                self.views,
            )
            outputs = link.run("Querying a shadow", job)
        save_arrays(self.path, {"outputs": outputs}, {"seconds": lap.seconds, "training_images": 0})
        advance(1)

    def load(self) -> np.ndarray:
        return load_arrays(self.path)["outputs"]


def _query(
    shadow: Shadow, weights: Arrays, records: np.ndarray, views: Sequence[View], trainer: Trainer
) -> np.ndarray:
    answer = log_probabilities(trainer.predictor(shadow.open(trainer, weights)))
    return BlackBox(answer, trainer.data).query(records, views).astype(np.float32)
