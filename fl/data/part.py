"""Records as a reader finds them, before they are resized and their classes and clients numbered."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

Shape = tuple[int, int, int]  # height, width, channels

# In the order in which a source's splits are joined.
SPLITS = ("train", "training", "val", "valid", "validation", "dev", "eval", "test", "testing")


class Images(Protocol):
    """Images that have not been brought to their final shape yet."""

    def __len__(self) -> int: ...

    def files(self) -> list[Path]:
        """Where they come from, so that a change is noticed."""

    def shapes(self) -> set[Shape]:
        """Every shape among them, from headers alone."""

    def values(self) -> tuple[float, float, bool]:
        """The least and greatest value that `chunks` may hold, and whether all are whole numbers."""

    def chunks(self, shape: Shape) -> Iterator[np.ndarray]:
        """All of them in order, a few at a time, as (images, height, width, channels).

        A reader that can bring them to `shape` as it decodes them does so.
        """


@dataclass(frozen=True)
class Table:
    values: np.ndarray  # (records, features), float32
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Part:
    source: Path
    inputs: Table | list[Images]
    labels: np.ndarray  # int64 where the source has whole numbers, else text
    classes: tuple[str, ...] | None = None  # if the source lists them
    clients: np.ndarray | None = None  # text
    record_names: tuple[str, ...] | None = None
    splits: tuple[str, ...] = ()  # those that were joined
    notes: tuple[str, ...] = ()


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first few of many names, for a message."""
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")
