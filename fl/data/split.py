"""The protocol: records go to clients first, and only then does a coin decide who is trained on."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from fl.data.dataset import Dataset
from fl.data.settings import DataSettings
from fl.seeds import stream

UNUSED = -1


@dataclass(frozen=True)
class Split:
    """What is public about the records. Each array but `candidates` has one row per record."""

    clients: np.ndarray  # indexes client_names; UNUSED beyond data.limit
    client_names: tuple[str, ...]
    originals: np.ndarray  # the first record in use with the same input and label
    candidates: np.ndarray  # sorted record numbers

    @property
    def in_use(self) -> np.ndarray:
        return self.clients != UNUSED

    def by_client(self, member: np.ndarray) -> list[np.ndarray]:
        """Each client's record numbers among those that `member` marks."""
        records = np.flatnonzero(member & self.in_use)
        records = records[np.argsort(self.clients[records], kind="stable")]
        counts = np.bincount(self.clients[records], minlength=len(self.client_names))
        return np.split(records, np.cumsum(counts)[:-1])

    def coins(self, draws: np.ndarray, chance: float | np.ndarray) -> np.ndarray:
        """Who is trained on, given a uniform draw per record. Duplicates follow their original."""
        return (draws < chance)[self.originals] & self.in_use


def split_problems(dataset: Dataset, settings: DataSettings) -> list[str]:
    problems = []
    records = min(len(dataset), settings.limit or len(dataset))
    names = _client_names(dataset, settings)
    if settings.partition != "natural" and settings.clients > records:
        problems.append(
            f"data.clients is {settings.clients}, but there are only {records} records. Use fewer."
        )
    if settings.wrong_labels and settings.wrong_labels.client not in names:
        problems.append(
            f"data.wrong_labels.client is '{settings.wrong_labels.client}', which is no client. "
            f"Name one such as '{names[0]}', or set data.wrong_labels=null."
        )
    return problems


def split_records(dataset: Dataset, settings: DataSettings, seed: int) -> tuple[Dataset, Split]:
    """The split, and the data set with any planted wrong labels."""
    used = np.sort(stream(seed, "limit").permutation(len(dataset))[: settings.limit])
    names = _client_names(dataset, settings)
    clients = np.full(len(dataset), UNUSED)
    clients[used] = _partition(dataset, used, settings, stream(seed, "partition"))
    originals = find_originals(dataset, used)
    if settings.wrong_labels:
        own = np.flatnonzero(clients == names.index(settings.wrong_labels.client))
        rng = stream(seed, "wrong labels")
        chosen = rng.choice(own, round(settings.wrong_labels.fraction * len(own)), replace=False)
        labels, classes = dataset.labels.copy(), len(dataset.class_names)
        labels[chosen] = (labels[chosen] + rng.integers(1, classes, len(chosen))) % classes
        dataset = replace(dataset, labels=labels)
    candidates = _sample_evenly(used[originals[used] == used], clients, settings.candidates, seed)
    return dataset, Split(clients, names, originals, candidates)


def toss_coins(split: Split, member_fraction: float, seed: int) -> np.ndarray:
    """The answer key: which records the target trains on."""
    return split.coins(stream(seed, "coins").random(len(split.clients)), member_fraction)


def find_originals(dataset: Dataset, records: np.ndarray) -> np.ndarray:
    originals = np.arange(len(dataset))
    seen: dict[tuple[bytes, int], int] = {}
    inputs = np.asarray(dataset.inputs)  # a plain view: rows of a memmap are slow to make
    for record, label in zip(records.tolist(), dataset.labels[records].tolist(), strict=True):
        originals[record] = seen.setdefault(
            (hashlib.sha256(inputs[record].tobytes()).digest(), label), record
        )
    return originals


def has_no_copy(originals: np.ndarray) -> np.ndarray:
    return np.bincount(originals)[originals] == 1


def _client_names(dataset: Dataset, settings: DataSettings) -> tuple[str, ...]:
    return (
        dataset.client_names if settings.partition == "natural" else tuple(map(str, range(settings.clients)))
    )


def _partition(
    dataset: Dataset, used: np.ndarray, settings: DataSettings, rng: np.random.Generator
) -> np.ndarray:
    if settings.partition == "natural":
        assert dataset.clients is not None
        return dataset.clients[used]
    if settings.partition == "iid":
        return rng.permutation(len(used)) % settings.clients
    labels = dataset.labels[used]
    clients = np.empty(len(used), np.int64)
    for label in np.unique(labels):
        shares = rng.dirichlet(np.full(settings.clients, settings.concentration))
        clients[labels == label] = rng.choice(settings.clients, np.sum(labels == label), p=shares)
    return clients


def _sample_evenly(records: np.ndarray, clients: np.ndarray, count: int | None, seed: int) -> np.ndarray:
    """`count` records, the same number from each client until it runs out."""
    records = stream(seed, "candidates").permutation(records)
    records = records[np.argsort(clients[records], kind="stable")]
    place_in_client = np.arange(len(records)) - np.searchsorted(clients[records], clients[records])
    return np.sort(records[np.argsort(place_in_client, kind="stable")[:count]])
