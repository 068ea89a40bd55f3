"""Reading chosen pathways out of a pool, as ordinary networks."""

from dataclasses import dataclass

import numpy as np
from torch import nn
from torch.optim.swa_utils import update_bn

from fl.seeds import stream
from fl.training.batches import shuffled_batches
from fl.training.recipe import seeded
from fl.training.trainer import Trainer
from fl.training.weights import Arrays
from pool.experts import Pathway, Pool
from pool.training import load_pool

STATISTICS_RECORDS = 1024
STATISTICS_BATCH = 128


@dataclass(frozen=True)
class Pathways:
    experts: int
    chosen: list[Pathway]
    records: np.ndarray  # what they trained on last; no other record may enter their statistics
    seed: int

    def read_out(self, pathway: Pathway, trainer: Trainer, weights: Arrays) -> nn.Module:
        return self.network(pathway, trainer, load_pool(trainer, self.experts, weights))

    def network(self, pathway: Pathway, trainer: Trainer, pool: Pool) -> nn.Module:
        """With batch-norm statistics of its own: an expert's running ones mix all pathways through it."""
        network, rng = pool.network(pathway), stream(self.seed, "statistics")
        batches = shuffled_batches(rng.permutation(self.records)[:STATISTICS_RECORDS], STATISTICS_BATCH, rng)
        with seeded(self.seed), trainer.autocast():
            update_bn((trainer.batch(batch, rng) for batch in batches), network)
        return network
