"""Turns `data.source` into records."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from fl.data.dataset import Dataset
from fl.data.settings import DataSettings
from fl.errors import InputError


def load(settings: DataSettings) -> Dataset:
    """Every record of the source, in the source's order."""
    dataset = _digits() if settings.source == "digits" else _npz(Path(settings.source))
    if settings.partition == "natural" and dataset.clients is None:
        raise InputError(
            f"data.partition is natural, but {settings.source} names no clients. Use iid or dirichlet."
        )
    return dataset


def _digits() -> Dataset:
    package = find_spec("sklearn")
    assert package and package.origin
    rows = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    images = np.rint(rows[:, :-1] * (255 / 16)).astype(np.uint8).reshape(-1, 8, 8, 1)
    return Dataset(images, rows[:, -1].astype(np.int64), tuple("0123456789"), public=True)


def _npz(path: Path) -> Dataset:
    if not path.is_file():
        raise InputError(f"data.source: there is no file {path}.")
    with np.load(path) as arrays:
        return Dataset(arrays["x"], arrays["y"].astype(np.int64), tuple(map(str, arrays["classes"])))
