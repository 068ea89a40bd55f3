"""Weights from a file, read without executing any of it."""

from safetensors.torch import load_file
from torch import nn


def load_weights(model: nn.Module, path: str) -> None:
    model.load_state_dict(load_file(path))
