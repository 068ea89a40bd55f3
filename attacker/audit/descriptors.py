"""Numbers that show how a record was made and stored: exposure, colour, sharpness, noise, compression."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fl.data.dataset import Dataset
from fl.training.batches import as_inputs

MOST_COLUMNS = 256
VALUES_PER_CHUNK = 2**22
JPEG_BLOCK = 8
EMPTY = 1e-3  # keeps the logarithm of a flat image's energy finite


def describe(dataset: Dataset, records: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(records, descriptors), each with a spread of about 1."""
    step = max(1, VALUES_PER_CHUNK // dataset.inputs[0].size)
    chunks = (
        np.asarray(dataset.inputs[records[start : start + step]]) for start in range(0, len(records), step)
    )
    if dataset.is_images:
        return _standardized(np.concatenate([_of_images(chunk) for chunk in chunks]))
    columns = _standardized(np.concatenate(list(chunks)))
    if columns.shape[1] > MOST_COLUMNS:  # the fit takes the cube of their number
        columns = _standardized(columns @ rng.standard_normal((columns.shape[1], MOST_COLUMNS)))
    return np.hstack([columns, _standardized(np.abs(columns))])  # a wider spread is a difference too


def _standardized(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0, dtype=np.float64)
    spread = centred.std(axis=0)
    return (centred / np.where(spread > 1e-6 * np.abs(values).max(axis=0), spread, np.inf)).clip(-5, 5)


def _of_images(chunk: np.ndarray) -> np.ndarray:
    images = as_inputs(torch.from_numpy(chunk))
    pixels, grey = images.flatten(2), images.mean(dim=1, keepdim=True)
    descriptors = [
        pixels.mean(dim=2),
        pixels.std(dim=2, correction=0),
        pixels.amin(dim=2),
        pixels.amax(dim=2),
        (pixels == 0).float().mean(dim=(1, 2))[:, None],
        (pixels == 1).float().mean(dim=(1, 2))[:, None],
        functional.adaptive_avg_pool2d(grey, 4).flatten(1),
        *_texture(grey),
    ]
    if images.shape[1] == 3:
        descriptors += _texture(
            images[:, :1] - images[:, 2:]
        )  # JPEG and video keep less of the colour's detail
    return torch.cat(descriptors, dim=1).numpy()


def _texture(plane: Tensor) -> list[Tensor]:
    """Of (batch, 1, height, width): the energy by frequency, and the edges by place in a JPEG block."""
    spectrum = torch.fft.rfft2(plane - plane.mean(dim=(2, 3), keepdim=True), norm="ortho").abs()
    energies = [functional.adaptive_avg_pool2d(spectrum, (6, 3)).flatten(1)]
    for oriented in (plane, plane.transpose(2, 3)):
        edges = oriented.diff(dim=3).abs().mean(dim=(1, 2))
        energies += [
            edges[:, place::JPEG_BLOCK].mean(dim=1, keepdim=True)
            for place in range(min(JPEG_BLOCK, edges.shape[1]))
        ]
    return [(energy + EMPTY).log() for energy in energies]
