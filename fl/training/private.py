"""DP-SGD through Opacus."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import torch
from opacus import GradSampleModule
from opacus.optimizers import DPOptimizer
from opacus.validators import ModuleValidator
from torch import Tensor, nn

from fl.models.staged import Conv3x3

if TYPE_CHECKING:
    from fl.training.trainer import Trainer

# Per-record gradients are built this many values at a time.
GRADIENT_VALUES_AT_ONCE = {"cpu": 2**26, "cuda": 2**28}


def steps_per_epoch(planned_records: int, batch_size: int) -> int:
    """A step samples each record with probability one over this."""
    return max(1, -(-planned_records // batch_size))


def private_model_problems(model: nn.Module) -> list[str]:
    return [
        f"privacy.record: Opacus cannot train this model: {error}"
        for error in ModuleValidator.validate(model)
    ]


def fit_privately(
    trainer: "Trainer",
    records: np.ndarray,
    planned_records: int,
    epochs: int,
    optimizer: torch.optim.Optimizer,
    rng: np.random.Generator,
    loss: Callable[[Tensor, Tensor], Tensor],
) -> None:
    privacy = trainer.recipe.privacy
    assert privacy is not None
    steps = steps_per_epoch(planned_records, trainer.recipe.training.batch_size)
    private = DPOptimizer(
        optimizer,
        noise_multiplier=privacy.noise_multiplier,
        max_grad_norm=privacy.clipping_norm,
        expected_batch_size=max(1, planned_records // steps),
        generator=torch.Generator(trainer.device).manual_seed(int(rng.integers(2**63))),
    )
    values = sum(parameter.numel() for parameter in private.params)
    at_once = max(1, GRADIENT_VALUES_AT_ONCE[trainer.device.type] // values)
    for module in trainer.model.modules():
        if type(module) is Conv3x3:  # Opacus knows layers by their exact type
            module.__class__ = nn.Conv2d  # type: ignore[assignment]
    hooked = GradSampleModule(trainer.model)

    def weightless(inputs: Tensor, labels: Tensor) -> Tensor:
        return loss(inputs, labels) * 0

    try:
        for _ in range(epochs * steps):
            sample = records[rng.random(len(records)) < 1 / steps]
            if not len(sample):  # the step must still add its noise
                trainer.step(weightless, private, records[:1], rng)
            for start in range(0, len(sample), at_once):
                private.signal_skip_step(start + at_once < len(sample))
                trainer.step(loss, private, sample[start : start + at_once], rng)
                for parameter in private.params:
                    parameter.grad = None
    finally:
        hooked.to_standard_module()
        trainer.model.zero_grad()
