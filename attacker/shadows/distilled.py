"""OUT shadows that learn the target's answers on auxiliary records."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attacker.shadows.settings import Distilling
from attacker.shadows.source import Knowledge, Shadow, ShadowSet
from fl.clock import SharedClock
from fl.link import Link
from fl.progress import Advance
from fl.seeds import derive
from fl.stepwise import Course, run_course
from fl.training.batches import shuffled_batches, upload
from fl.training.recipe import Recipe, seeded
from fl.training.trainer import Trainer
from fl.training.weights import Arrays, read_weights
from fl.work import Work


@dataclass(frozen=True)
class Distillation:
    path: Path
    recipe: Recipe
    records: np.ndarray
    answers: np.ndarray  # (records, classes) probabilities
    steps: int
    epochs_per_step: int
    seed: int

    def train(self, link: Link, clock: SharedClock, advance: Advance) -> None:
        def step(course: Course) -> None:
            job = partial(_imitate, self, course.step, course.arrays)
            course.arrays = link.run("A distilled shadow", job)
            course.facts["training_images"] += len(self.records) * self.epochs_per_step

        run_course(
            self.path,
            self.steps,
            lambda: read_weights(self.recipe.new_model(self.seed)),
            step,
            clock,
            advance,
        )


def _imitate(work: Distillation, step: int, weights: Arrays, trainer: Trainer) -> Arrays:
    model = trainer.load(weights).train()
    optimizer = trainer.new_optimizer(model, work.recipe.training.rate_at(step / work.steps))
    seed = derive(work.seed, step)
    rng = np.random.default_rng(seed)
    answers = torch.tensor(work.answers, device=trainer.device)

    def loss(rows: np.ndarray, inputs: Tensor, _: Tensor) -> Tensor:
        return functional.cross_entropy(model(inputs).float(), answers[upload(rows, trainer.device)])

    with seeded(seed):
        for _ in range(work.epochs_per_step):
            for rows in shuffled_batches(np.arange(len(work.records)), work.recipe.training.batch_size, rng):
                trainer.step(partial(loss, rows), optimizer, work.records[rows], rng)
    return read_weights(model)


def distilled(knowledge: Knowledge, settings: Distilling) -> ShadowSet:
    plan, auxiliary = knowledge.plan, knowledge.auxiliary
    records = np.flatnonzero(auxiliary)
    answers = np.exp(knowledge.ask_target(records)).astype(np.float32)
    rounds, epochs = plan.settings.federation.rounds, plan.settings.federation.local_epochs
    works: list[Work] = []
    for index in range(settings.count):
        seed = knowledge.seed("distilled", index)
        path = knowledge.stages.path("distilled", plan.recipe_key, records, answers, rounds, epochs, seed)
        works.append(Distillation(path, plan.recipe, records, answers, rounds, epochs, seed))
    shadows = [Shadow(work.path, auxiliary, index) for index, work in enumerate(works)]
    return ShadowSet({"Distilling shadows": works}, shadows, online=False)
