"""The data sets that are known by name. Their training records come first, then their test records."""

import socket
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from fl.data import cache
from fl.data.dataset import Dataset
from fl.errors import InputError

TORCHVISION_NAMES = {
    "cifar10": "CIFAR10",
    "cifar100": "CIFAR100",
    "mnist": "MNIST",
    "fashion-mnist": "FashionMNIST",
    "svhn": "SVHN",
}
DIGITS = tuple("0123456789")
SILENCE_SECONDS = 30


def load_built_in(name: str) -> Dataset:
    if name == "digits":
        return _digits()
    from torchvision import datasets

    kind, root = getattr(datasets, TORCHVISION_NAMES[name]), cache.cache_folder("downloads")
    splits = (
        ({"split": "train"}, {"split": "test"}) if name == "svhn" else ({"train": True}, {"train": False})
    )
    try:
        parts = [kind(root, **split) for split in splits]
    except RuntimeError:  # torchvision's word for missing or damaged
        parts = _download(name, kind, root, splits)
    images = np.concatenate([np.asarray(part.data) for part in parts])
    labels = np.concatenate([np.asarray(part.labels if name == "svhn" else part.targets) for part in parts])
    if name == "svhn":
        images = images.transpose(0, 2, 3, 1)
    images = np.ascontiguousarray(images.reshape(*images.shape[:3], -1))
    classes = DIGITS if name in ("mnist", "svhn") else tuple(parts[0].classes)
    return Dataset(images, labels.astype(np.int64), classes, public=True)


def _digits() -> Dataset:
    # Importing scikit-learn for `load_digits` would cost every process a second.
    package = find_spec("sklearn")
    assert package and package.origin
    rows = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",")
    images = np.rint(rows[:, :-1] * (255 / 16)).astype(np.uint8).reshape(-1, 8, 8, 1)
    return Dataset(images, rows[:, -1].astype(np.int64), DIGITS, public=True)


def _download(name: str, kind: Any, root: Path, splits: tuple[dict[str, Any], ...]) -> list[Any]:
    cache.create(root)
    patience = socket.getdefaulttimeout()
    socket.setdefaulttimeout(
        SILENCE_SECONDS
    )  # torchvision sets none, and hangs behind a firewall that drops packets
    try:
        with FileLock(root / f"{name}.lock"):
            return [kind(root, download=True, **split) for split in splits]
    except Exception as error:  # from sockets, HTTP, checksums and archives alike
        cause = str(error).strip().rpartition("\n")[2] or type(error).__name__
        addresses, folder = _by_hand(name, kind, root)
        raise InputError(
            f"{name} is not in the cache and could not be downloaded ({cause}). "
            f"Connect and run again, or fetch {' and '.join(addresses)} elsewhere and put "
            f"{'it' if len(addresses) == 1 else 'them'} in {folder}. data.source: digits needs no download."
        ) from error
    finally:
        socket.setdefaulttimeout(patience)


def _by_hand(name: str, kind: Any, root: Path) -> tuple[list[str], Path]:
    """What torchvision would fetch, and the folder in which it looks first."""
    if name == "svhn":
        return [kind.split_list[split][0] for split in ("train", "test")], root
    if name.startswith("cifar"):
        return [kind.url], root
    return [kind.mirrors[0] + file for file, _ in kind.resources], root / kind.__name__ / "raw"
