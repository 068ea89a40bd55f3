"""Weights from a file, read without executing any of it."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from fl.errors import InputError

CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model_state", "model", "net")
WRAPPER_PREFIXES = ("module.", "_orig_mod.", "_module.")  # DataParallel, torch.compile, Opacus
HOW_TO_SAVE = "Save the weights alone, with torch.save(model.state_dict(), path) or as .safetensors."


def load_weights(
    model: nn.Module, path: str, if_classes_differ: str = "The data must have the same classes."
) -> None:
    """Fill all of `model` from a safetensors file, a state dict or an .npz."""
    wanted = model.state_dict()
    found = _renamed(_read(Path(path)), list(wanted))
    faults = _misfits(found, wanted)
    if faults:
        raise InputError(
            f"The weights in {path} do not fit the network: {'; '.join(faults)}. "
            f"Set model.name to their own network, as file.py:factory. {if_classes_differ}"
        )
    broken = [name for name, values in found.items() if values.isnan().any()]
    if broken:
        raise InputError(f"The weights in {path} hold NaN, first in {broken[0]}. Use an earlier checkpoint.")
    model.load_state_dict(found, strict=False)


def _read(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise InputError(f"There is no file of weights at {path}.")
    content: Any
    try:
        if path.suffix.lower() == ".safetensors":
            content = load_file(path)
        elif path.suffix.lower() == ".npz":
            with np.load(path) as arrays:
                content = {name: torch.from_numpy(values) for name, values in arrays.items()}
        else:
            content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} is not a plain state dict. A whole pickled model is not read, "
            "as that would run its code. " + HOW_TO_SAVE
        ) from error
    except Exception as error:  # each reader has its own errors for a damaged file
        cause = str(error).partition(". ")[0] or type(error).__name__
        raise InputError(f"{path} cannot be read as weights: {cause}. {HOW_TO_SAVE}") from error
    if isinstance(content, Mapping):
        content = next(
            (content[key] for key in CHECKPOINT_KEYS if isinstance(content.get(key), Mapping)), content
        )
    if not isinstance(content, Mapping) or not all(isinstance(values, Tensor) for values in content.values()):
        raise InputError(
            f"{path} holds no state dict, by itself or under {', '.join(CHECKPOINT_KEYS)}. {HOW_TO_SAVE}"
        )
    return {str(name): values for name, values in content.items()}


def _renamed(found: dict[str, Tensor], names: list[str]) -> dict[str, Tensor]:
    # Flower apps often save np.savez(path, *arrays), which keeps the state dict's order but not its names.
    if list(found) == [f"arr_{position}" for position in range(len(names))]:
        return dict(zip(names, found.values(), strict=True))
    while (
        found and found.keys().isdisjoint(names) and all(name.startswith(WRAPPER_PREFIXES) for name in found)
    ):
        found = {name.partition(".")[2]: values for name, values in found.items()}
    return found


def _misfits(found: dict[str, Tensor], wanted: dict[str, Tensor]) -> list[str]:
    # safetensors keeps tied weights under one of their names only.
    filled = {wanted[name].data_ptr() for name in found if name in wanted}
    kinds = {
        "missing": [
            name
            for name, values in wanted.items()
            if values.data_ptr() not in filled and not name.endswith("num_batches_tracked")
        ],
        "not in the network": [name for name in found if name not in wanted],
        "of another shape": [
            f"{name}, {tuple(found[name].shape)} in the file and {tuple(values.shape)} in the network"
            for name, values in wanted.items()
            if name in found and found[name].shape != values.shape
        ],
    }
    return [f"{len(names)} {kind} (first {names[0]})" for kind, names in kinds.items() if names]
