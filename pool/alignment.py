"""Fine-tuning chosen pathways until they answer as an ordinary model does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from torch import Tensor, nn

from fl.seeds import derive, stream
from fl.training.batches import shuffled_batches
from fl.training.recipe import seeded
from fl.training.trainer import Trainer
from fl.training.weights import Arrays, read_weights
from pool.experts import Pathway
from pool.pathways import Pathways
from pool.training import load_pool

# How far a network's margins are from the target's, and whether it is the more confident of the two.
Gauge = Callable[[Trainer, nn.Module], tuple[float, bool]]


@dataclass(frozen=True)
class Aligned:
    weights: Arrays
    passes: int  # made in this call, a discarded last one included
    distance: float | None
    overshot: bool


@dataclass(frozen=True)
class Alignment:
    """A pass deals each batch to one pathway. As many passes as pathways make an epoch."""

    pathways: Pathways  # their records are the paper's D_q
    learning_rate: float

    def train(
        self, passes: range, weights: Arrays, gauge: Gauge | None, distance: float | None, trainer: Trainer
    ) -> Aligned:
        """Given `gauge`, ends before the first pass that leaves the pool past the target and farther off."""
        own = self.pathways
        pool = load_pool(trainer, own.experts, weights)
        optimizer = trainer.new_optimizer(pool, self.learning_rate)

        def loss(pathway: Pathway, inputs: Tensor, labels: Tensor) -> Tensor:
            return trainer.cross_entropy(pool(pool.stem(inputs), pathway)[0], labels)

        for made, number in enumerate(passes, 1):
            pool.train()
            epoch = stream(own.seed, "epoch", number // len(own.chosen))
            rng = stream(own.seed, "pass", number)
            with seeded(derive(own.seed, "dropout", number)):
                batches = shuffled_batches(own.records, trainer.recipe.training.batch_size, epoch)
                for index, batch in enumerate(batches):
                    pathway = own.chosen[(index + number) % len(own.chosen)]
                    trainer.step(partial(loss, pathway), optimizer, batch, rng)
            if gauge:
                now, is_past = gauge(trainer, own.network(own.chosen[0], trainer, pool))
                if is_past and distance is not None and now > distance:
                    return Aligned(weights, made, distance, overshot=True)
                distance, weights = now, read_weights(pool)
        return Aligned(weights if gauge else read_weights(pool), len(passes), distance, overshot=False)
