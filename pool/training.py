"""Pre-training a pool: routing and regularization."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from torch import Tensor

from fl.seeds import derive, stream
from fl.training.predict import place
from fl.training.recipe import Recipe, seeded
from fl.training.settings import cosine_decay
from fl.training.trainer import Trainer
from fl.training.weights import Arrays, read_weights, write_weights
from pool.experts import Pathway, Pool
from pool.regularizers import overlap, similarity, untouched
from pool.routing import all_pathways, route, routed_epoch


def new_pool(recipe: Recipe, experts: int, seed: int) -> Pool:
    """All experts of a stage start alike, so that each can read what any expert before it passes on."""
    return Pool(recipe.new_model(seed), experts)


def stage_count(recipe: Recipe) -> int:
    return len(new_pool(recipe, experts=1, seed=0).experts)


@lru_cache(maxsize=1)
def _working_pool(trainer: Trainer, experts: int) -> Pool:
    pool = new_pool(trainer.recipe, experts, seed=0)
    place(pool, trainer.device, trainer.channels_last)
    return pool


def load_pool(trainer: Trainer, experts: int, weights: Arrays) -> Pool:
    pool = _working_pool(trainer, experts)
    write_weights(pool, weights)
    return pool


@dataclass(frozen=True)
class Pretraining:
    experts: int
    records: np.ndarray  # the paper's D_tr
    epochs: int
    warm_epochs: int  # the first ones train one pathway on all records, and the other experts then copy it
    similarity_weight: float
    orthogonal_weight: float
    seed: int

    def train(self, epochs: range, weights: Arrays, trainer: Trainer) -> Arrays:
        """Those of its epochs, along one cosine decay."""
        pool = load_pool(trainer, self.experts, weights).train()
        pathways = all_pathways(self.experts, len(pool.experts))
        subsets = route(self.records, pathways, stream(self.seed, "routing"))
        training = trainer.recipe.training
        optimizer = trainer.new_optimizer(pool, training.learning_rate)
        for epoch in epochs:
            rng = stream(self.seed, "epoch", epoch)
            routes = {pathways[0]: self.records} if epoch < self.warm_epochs else subsets
            schedule = routed_epoch(routes, training.batch_size, rng)
            with seeded(derive(self.seed, "dropout", epoch)):
                for index, (pathway, batch) in enumerate(schedule):
                    done = (epoch + index / len(schedule)) / self.epochs
                    optimizer.param_groups[0]["lr"] = training.learning_rate * cosine_decay(done)
                    others = [other for other in routes if other != pathway] or [pathway]
                    loss = partial(self._loss, trainer, pool, pathway, others[rng.integers(len(others))])
                    trainer.step(loss, optimizer, batch, rng)
            if epoch + 1 == self.warm_epochs:
                pool.copy_first_experts()
        return read_weights(pool)

    def _loss(
        self, trainer: Trainer, pool: Pool, pathway: Pathway, other: Pathway, inputs: Tensor, labels: Tensor
    ) -> Tensor:
        stem_output = pool.stem(inputs)
        logits, outputs = pool(stem_output, pathway)
        loss = trainer.cross_entropy(logits, labels)
        if other == pathway or not (self.similarity_weight or self.orthogonal_weight):
            return loss
        with untouched(pool):
            reference_logits, references = pool(stem_output, other)
        return (
            loss
            + self.similarity_weight * similarity(logits, reference_logits)
            + self.orthogonal_weight * overlap(outputs, references)
        )
