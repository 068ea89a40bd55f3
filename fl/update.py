"""The plug-in point for a client's own loss or update rule."""

from dataclasses import dataclass

from flwr.app import RecordDict
from torch import Tensor, nn

from fl.training.settings import TrainingSettings
from fl.training.trainer import Loss


@dataclass
class ClientUpdate:
    """Override any method. One is made for each message, once `model` holds the global weights."""

    model: nn.Module
    received: RecordDict  # what the strategy sent
    state: RecordDict  # this client's own; it is kept from round to round
    training: TrainingSettings
    recipe_loss: Loss
    epochs: int  # `begin` may change it, also to 0

    def begin(self) -> None:
        """Called before the first step."""

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        return self.recipe_loss(inputs, labels)

    def adjust_gradients(self) -> None:
        """Called before each step of the optimizer, after any clipping and noise."""

    def finish(self, reply: RecordDict) -> None:
        """Called after the last step. It may change `model` and add to `reply`."""
