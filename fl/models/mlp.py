"""A multilayer perceptron, for tables and for flattened images."""

import math

from torch import nn

from fl.models.settings import ModelSettings
from fl.models.staged import Centre, StagedNetwork

STAGES = 3


def mlp(settings: ModelSettings, input_shape: tuple[int, ...], classes: int) -> StagedNetwork:
    width = settings.width or 256
    flatten = [Centre(), nn.Flatten()] if len(input_shape) > 1 else []
    stem = nn.Sequential(*flatten, _hidden_layer(math.prod(input_shape), width))
    return StagedNetwork(
        stem, [_hidden_layer(width, width) for _ in range(STAGES)], nn.Linear(width, classes)
    )


def _hidden_layer(inputs: int, outputs: int) -> nn.Module:
    linear = nn.Linear(inputs, outputs)
    # With no normalization, torch's default would shrink the signal at each layer.
    nn.init.kaiming_normal_(linear.weight, nonlinearity="relu")
    nn.init.zeros_(linear.bias)
    return nn.Sequential(linear, nn.ReLU())
