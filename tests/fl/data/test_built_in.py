"""torchvision itself downloads and parses, from small files that stand in for the network."""

import gzip
import hashlib
import io
import pickle
import struct
import tarfile
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.datasets import load_digits
from torchvision import datasets

from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.errors import InputError

IMAGES = np.random.default_rng(0).integers(256, size=(5, 32, 32, 3), dtype=np.uint8)
LABELS = np.array([3, 0, 1, 9, 0])
SPLITS = {"train": slice(3), "test": slice(3, 5)}


@pytest.fixture(autouse=True)
def served(monkeypatch):
    """Files by name. Each can be fetched once; anything else fails as it would offline."""
    files = {}

    def retrieve(url, path):
        if Path(path).name not in files:
            raise URLError("no route to host")
        Path(path).write_bytes(files.pop(Path(path).name))

    monkeypatch.setattr(datasets.utils, "_get_redirect_url", lambda url, max_hops: url)
    monkeypatch.setattr(datasets.utils, "_urlretrieve", retrieve)
    monkeypatch.setattr("urllib.request.urlopen", lambda *_, **__: pytest.fail("reached for the network"))
    return files


def md5(content):
    return hashlib.md5(content).hexdigest()


def serve_mnist(kind, served, monkeypatch):
    for prefix, rows in zip(("train", "t10k"), SPLITS.values(), strict=True):
        for name, values in (("images-idx3", IMAGES[rows, ..., 0]), ("labels-idx1", LABELS[rows])):
            header = struct.pack(f">{1 + values.ndim}i", 0x800 + values.ndim, *values.shape)
            served[f"{prefix}-{name}-ubyte.gz"] = gzip.compress(header + values.astype(np.uint8).tobytes())
    monkeypatch.setattr(kind, "resources", [(name, md5(content)) for name, content in served.items()])


def serve_svhn(kind, served, monkeypatch):
    for split, rows in SPLITS.items():
        file = io.BytesIO()
        savemat(file, {"X": IMAGES[rows].transpose(1, 2, 3, 0), "y": (LABELS[rows, None] - 1) % 10 + 1})
        url, name, _ = kind.split_list[split]
        served[name] = file.getvalue()
        monkeypatch.setitem(kind.split_list, split, [url, name, md5(served[name])])


def serve_cifar(kind, served, monkeypatch):
    planes = IMAGES.transpose(0, 3, 1, 2).reshape(5, -1)
    members = {kind.meta["filename"]: pickle.dumps({kind.meta["key"]: list("abcdefghij")})}
    monkeypatch.setitem(kind.meta, "md5", md5(members[kind.meta["filename"]]))
    for split, rows in SPLITS.items():
        members[split] = pickle.dumps({"data": planes[rows], "labels": LABELS[rows].tolist()})
        monkeypatch.setattr(kind, f"{split}_list", [[split, md5(members[split])]])
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(f"{kind.base_folder}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    served[kind.filename] = file.getvalue()
    monkeypatch.setattr(kind, "tgz_md5", md5(file.getvalue()))


SOURCES = [
    ("cifar10", datasets.CIFAR10, serve_cifar),
    ("CIFAR-100", datasets.CIFAR100, serve_cifar),
    ("mnist", datasets.MNIST, serve_mnist),
    ("fashion-mnist", datasets.FashionMNIST, serve_mnist),
    ("svhn", datasets.SVHN, serve_svhn),
]


@pytest.mark.parametrize(("name", "kind", "serve"), SOURCES)
def test_downloads_once(name, kind, serve, served, monkeypatch):
    serve(kind, served, monkeypatch)
    for _ in range(2):
        dataset = load(DataSettings(source=name))
        assert np.array_equal(dataset.inputs, IMAGES[..., :1] if "mnist" in name else IMAGES)
        assert np.array_equal(dataset.labels, LABELS)
        assert dataset.public and len(dataset.class_names) == 10 and not served


@pytest.mark.parametrize(("name", "kind", "serve"), SOURCES)
def test_the_advice_for_being_offline_works(name, kind, serve, served, monkeypatch):
    files = {}
    serve(kind, files, monkeypatch)
    with pytest.raises(InputError, match="no route to host") as failure:
        load(DataSettings(source=name))
    advice = str(failure.value)
    folder = Path(advice.rpartition(" in ")[2].partition(". data.source")[0])
    for file, content in files.items():
        assert file in advice
        (folder / file).write_bytes(content)
    assert np.array_equal(load(DataSettings(source=name)).labels, LABELS)


def test_digits_are_scikit_learns():
    dataset, digits = load(DataSettings()), load_digits()
    assert np.abs(dataset.inputs[..., 0] / 255 - digits.images / 16).max() < 0.002
    assert np.array_equal(dataset.labels, digits.target)
    assert load(DataSettings(image_size=16, channels=3)).input_shape == (3, 16, 16)
