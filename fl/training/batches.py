"""Batches cut from one tensor that stays on the device."""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fl.data.dataset import Dataset
from fl.models.settings import ModelSettings


def as_inputs(rows: Tensor) -> Tensor:
    """float32: images as (records, channels, height, width) in [0, 1], laid out channels last."""
    rows = rows / 255 if rows.dtype == torch.uint8 else rows
    return rows.permute(0, 3, 1, 2) if rows.ndim == 4 else rows


def upload(values: np.ndarray, device: torch.device) -> Tensor:
    """A blocking copy would wait for all that a GPU has queued, at each step."""
    return torch.tensor(values).to(device, non_blocking=True)


class DeviceData:
    """Keeps the inputs in their compact type. Data that would crowd the device is streamed to it."""

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self.device = device
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # shared memory is read-only
            self._inputs = torch.from_numpy(np.asarray(dataset.inputs))
        if device.type == "cuda" and dataset.inputs.nbytes < torch.cuda.mem_get_info(device)[0] // 8:
            self._inputs = self._inputs.to(device)
        self._labels = torch.tensor(dataset.labels, device=device)

    def inputs(self, records: np.ndarray) -> Tensor:
        rows = self._inputs.index_select(0, upload(records, self._inputs.device))
        return as_inputs(rows.to(self.device, non_blocking=True))

    def labels(self, records: np.ndarray) -> Tensor:
        return self._labels[upload(records, self.device)]


def shuffled_batches(records: np.ndarray, batch_size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One epoch. Sizes are evened out, as a last batch of two or three derails batch normalization."""
    if len(records) < 2:
        return [np.repeat(records, 2)] if len(records) else []
    return np.array_split(rng.permutation(records), min(-(-len(records) // batch_size), len(records) // 2))


def augment(images: Tensor, rng: np.random.Generator) -> Tensor:
    """Shifts each image by up to an eighth of its side, and mirrors half of them, in one gather."""
    count, _, height, width = images.shape
    reach = max(1, min(height, width) // 8)
    rows = rng.integers(2 * reach + 1, size=(count, 1)) + np.arange(height)
    columns = rng.integers(2 * reach + 1, size=(count, 1)) + np.arange(width)
    columns = np.where(rng.random((count, 1)) < 0.5, columns[:, ::-1], columns)
    index = (np.arange(count)[:, None, None], rows[:, :, None], columns[:, None, :])
    padded = functional.pad(images, (reach,) * 4).permute(0, 2, 3, 1)
    return padded[tuple(upload(part, images.device) for part in index)].permute(0, 3, 1, 2)


def standardize(inputs: Tensor, settings: ModelSettings) -> Tensor:
    if settings.input_mean == (0.0,) and settings.input_std == (1.0,):
        return inputs
    shape = (-1,) + (1,) * (inputs.ndim - 2)
    mean, std = (
        upload(np.array(values, np.float32), inputs.device).view(shape)
        for values in (settings.input_mean, settings.input_std)
    )
    return (inputs - mean) / std
