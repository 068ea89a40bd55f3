"""A model's state as plain arrays, which is how it travels and rests."""

import json
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

from fl.files import replacing

Arrays = dict[str, np.ndarray]


def to_arrays(tensors: Iterable[tuple[str, Tensor]]) -> Arrays:
    plain = torch.contiguous_format
    return {
        name: tensor.detach().to("cpu", copy=True, memory_format=plain).numpy() for name, tensor in tensors
    }


def fill(tensors: Mapping[str, Tensor], arrays: Mapping[str, np.ndarray]) -> None:
    """Copies each array into the tensor of its name."""
    with torch.no_grad(), warnings.catch_warnings(action="ignore", category=UserWarning):  # read-only arrays
        for name, array in arrays.items():
            tensors[name].copy_(torch.from_numpy(array))


def read_weights(model: nn.Module) -> Arrays:
    return to_arrays(model.state_dict().items())


def write_weights(model: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    fill(model.state_dict(), weights)


def all_finite(arrays: Mapping[str, np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays.values())


def with_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any] | None = None) -> None:
    """Writes a safetensors file atomically, with `facts` as JSON in its header."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with replacing(path) as scratch:
        try:
            save_file(contiguous, scratch, {"facts": json.dumps(facts or {})})
        except SafetensorError as error:  # also its word for a full disk
            raise OSError(f"{path}: {error}") from error


def load_arrays(path: Path) -> Arrays:
    return load_file(path)


def load_facts(path: Path) -> dict[str, Any]:
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["facts"])
