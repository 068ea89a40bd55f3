"""All that it takes to train one model like the target, given records."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from fl.models.build import build_model
from fl.models.settings import ModelSettings
from fl.training.settings import RecordPrivacy, TrainingSettings

_global_generators = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Lends the global generators to code that takes no other: initializers, dropout, strategies, mods."""
    with _global_generators, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


@dataclass(frozen=True)
class Recipe:
    model: ModelSettings
    training: TrainingSettings
    input_shape: tuple[int, ...]
    classes: int
    privacy: RecordPrivacy | None = None

    def new_model(self, seed: int) -> nn.Module:
        with seeded(seed):
            return build_model(self.model, self.input_shape, self.classes)
