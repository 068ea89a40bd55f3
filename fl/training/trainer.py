"""The training step."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fl.data.dataset import Dataset
from fl.training.batches import DeviceData, augment, shuffled_batches, standardize
from fl.training.hardware import uses_bfloat16
from fl.training.predict import Predictor, accepts_channels_last, lay_out, place
from fl.training.recipe import Recipe
from fl.training.weights import Arrays, write_weights

Loss = Callable[[Tensor, Tensor], Tensor]  # (inputs, labels) to a scalar


class Trainer:
    """Data and a working model on one device. An actor keeps one for its whole life."""

    def __init__(self, dataset: Dataset, recipe: Recipe, device: torch.device) -> None:
        self.recipe, self.device = recipe, device
        self.data = DeviceData(dataset, device)
        self.model = recipe.new_model(seed=0)
        self.bfloat16 = recipe.privacy is None and uses_bfloat16(recipe.training, device, dataset.is_images)
        place(self.model, device, channels_last=False)
        # Opacus takes the plain layout for granted, and would give wrong gradients in any other.
        sample = lay_out(self.data.inputs(np.zeros(2, int)), True)
        self.channels_last = recipe.privacy is None and accepts_channels_last(self.model, sample)
        self._augment = recipe.training.augment and dataset.is_images
        self._trainable = [parameter.requires_grad for parameter in self.model.parameters()]

    def load(self, weights: Arrays) -> nn.Module:
        """The working model with these weights, and with no layer left frozen by an earlier client."""
        for parameter, trainable in zip(self.model.parameters(), self._trainable, strict=True):
            parameter.requires_grad_(trainable)
        write_weights(self.model, weights)
        return self.model

    def predictor(self, model: nn.Module) -> Predictor:
        return Predictor(model, self.recipe.model, self.device, self.bfloat16, self.channels_last)

    def new_optimizer(self, model: nn.Module, learning_rate: float) -> torch.optim.SGD:
        training = self.recipe.training
        model.zero_grad()  # a step that failed may have left some
        parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        optimizer = torch.optim.SGD(
            parameters,
            learning_rate,
            training.momentum,
            weight_decay=training.weight_decay,
            fused=True,
        )
        # The fused step cannot start some buffers later than others, as a pool's idle experts would.
        for parameter in parameters if training.momentum else ():
            optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        return optimizer

    def batch(self, records: np.ndarray, rng: np.random.Generator | None = None) -> tuple[Tensor, Tensor]:
        """Inputs as the model takes them, and labels. Given `rng`, augmented as the recipe says."""
        inputs = self.data.inputs(records)
        if self._augment and rng is not None:
            inputs = augment(inputs, rng)
        return lay_out(standardize(inputs, self.recipe.model), self.channels_last), self.data.labels(records)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.bfloat16)

    def cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(
            logits.float(), labels, label_smoothing=self.recipe.training.label_smoothing
        )

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        """The recipe's loss on the working model."""
        return self.cross_entropy(self._forward(inputs), labels)

    def step(
        self, loss: Loss, optimizer: torch.optim.Optimizer, records: np.ndarray, rng: np.random.Generator
    ) -> Tensor:
        with self.autocast():
            value = loss(*self.batch(records, rng))
        value.backward()
        optimizer.step()
        optimizer.zero_grad()  # to None, so that what a step leaves out gets no momentum and no decay
        return value.detach()

    def fit(
        self,
        records: np.ndarray,
        epochs: int,
        optimizer: torch.optim.Optimizer,
        rng: np.random.Generator,
        loss: Loss | None = None,
        planned_records: int = 0,
    ) -> float | None:
        """Trains the working model. Returns the mean loss; under DP-SGD None, as it has no noise.

        `planned_records` is what DP-SGD takes for the number of records, which is itself private.
        """
        self.model.train()
        if self.recipe.privacy:
            from fl.training.private import fit_privately  # Opacus takes seconds to import

            fit_privately(self, records, planned_records, epochs, optimizer, rng, loss or self.loss)
            return None
        batches: Iterable[np.ndarray] = (
            batch
            for _ in range(epochs)
            for batch in shuffled_batches(records, self.recipe.training.batch_size, rng)
        )
        losses = [self.step(loss or self.loss, optimizer, batch, rng) for batch in batches]
        return torch.stack(losses).mean().item() if losses else None

    @cached_property
    def _forward(self) -> Callable[[Tensor], Tensor]:
        if not self.recipe.training.compile or self.recipe.privacy:
            return self.model
        # On a GPU this mode replays each batch size's kernels as a CUDA graph.
        mode = "reduce-overhead" if self.device.type == "cuda" else None
        torch._dynamo.config.suppress_errors = True  # what does not compile runs on the plain path
        torch._dynamo.config.recompile_limit = self.recipe.training.batch_size  # clients' batches differ
        return torch.compile(self.model, mode=mode, dynamic=self.device.type == "cpu")
