"""Reads an .npz file. Its images stay on disk until their headers have been checked."""

import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from fl.data import limits
from fl.data.features import number_table
from fl.data.part import SPLITS, Images, Part, Shape, Table, listing
from fl.data.settings import DataSettings
from fl.errors import InputError

INPUT_KEYS = ("x", "images", "image", "imgs", "inputs", "data", "features", "arr_0")
LABEL_KEYS = ("y", "labels", "label", "targets", "target", "arr_1")
CLIENT_KEYS = ("client", "clients", "client_id", "client_ids")
CLASS_KEYS = ("classes", "class_names", "label_names", "target_names")
CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class StoredArray:
    path: Path
    key: str
    shape: tuple[int, ...]
    column_major: bool
    dtype: np.dtype

    def __str__(self) -> str:
        return f"'{self.key}' in {self.path}"

    def rows(self) -> Iterator[np.ndarray]:
        """The array, a few rows at a time."""
        if self.dtype.hasobject:
            raise InputError(
                f"{self} holds Python objects, which are not read, as that could run code. "
                "Save it with .astype(str) or as numbers; images of mixed sizes go in a folder."
            )
        count, row_bytes = self.shape[0], math.prod(self.shape[1:]) * self.dtype.itemsize
        step = count if self.column_major else max(1, CHUNK_BYTES // max(1, row_bytes))
        with _opened(self.path) as archive, archive.open(f"{self.key}.npy") as stream:
            _header(stream)
            for start in range(0, count, step):
                rows = min(step, count - start)
                values = np.frombuffer(stream.read(rows * row_bytes), self.dtype)
                yield values.reshape((rows, *self.shape[1:]), order="F" if self.column_major else "C")

    def read(self) -> np.ndarray:
        limits.check(self, "values", math.prod(self.shape), limits.TABLE_CELLS)
        if not self.shape or 0 in self.shape:
            raise InputError(f"{self} has shape {self.shape}. Save one entry per record or class.")
        return np.concatenate(list(self.rows()))


class ArrayImages:
    def __init__(self, array: StoredArray, settings: DataSettings) -> None:
        self.array = array
        shape = array.shape[1:] if len(array.shape) == 4 else (*array.shape[1:], 1)
        first, last = shape[0] in (1, 3, 4), shape[2] in (1, 3, 4)
        # Channels are the shorter axis where both ends could be them.
        self.channels_first = len(array.shape) == 4 and first and (not last or shape[0] < shape[2])
        self.shape = (shape[1], shape[2], shape[0]) if self.channels_first else (shape[0], shape[1], shape[2])
        if not (first or last):
            raise InputError(
                f"{array} has shape {array.shape}, with no axis of 1 or 3 channels first or last. "
                "Save grey or colour images, or flatten each record to a row for model.name: mlp."
            )
        if self.shape[2] == 4 and settings.channels is None:
            raise InputError(
                f"{array} has 4 channels. If the fourth is alpha, set data.channels: 3 to drop it."
            )

    def __len__(self) -> int:
        return self.array.shape[0]

    def files(self) -> list[Path]:
        return [self.array.path]

    def shapes(self) -> set[Shape]:
        return {self.shape}

    def values(self) -> tuple[float, float, bool]:
        if self.array.dtype == np.uint8:
            return 0, 255, True
        low, high, whole = math.inf, -math.inf, True
        for chunk in self.chunks(self.shape):
            if not np.isfinite(chunk).all():
                raise InputError(
                    f"{self.array} holds NaN or infinity. Replace those pixels, or drop the images."
                )
            low, high = min(low, float(chunk.min())), max(high, float(chunk.max()))
            whole = whole and (chunk.dtype.kind != "f" or np.array_equal(chunk, np.rint(chunk)))
        return low, high, whole

    def chunks(self, shape: Shape) -> Iterator[np.ndarray]:
        for rows in self.array.rows():
            images = rows.transpose(0, 2, 3, 1) if self.channels_first else rows.reshape(-1, *self.shape)
            yield images[..., :3]


def read_npz(path: Path, settings: DataSettings, as_saved: bool) -> Part:
    arrays = stored_arrays(path)
    splits = {split: found for split in ("", *SPLITS) if (found := _find(arrays, INPUT_KEYS, split))}
    if not splits:
        raise InputError(
            f"{path} has no array of inputs; it holds {listing(arrays) or 'nothing'}. "
            "Save them as x and y, images and labels, x_train and y_train, or train_images and train_labels."
        )
    _check_inputs(path, list(splits.values()))
    label_keys = _keys(settings, "label_column", LABEL_KEYS)
    client_keys = _keys(settings, "client_column", CLIENT_KEYS)
    labels = [_labels(_beside(arrays, label_keys, split, inputs)) for split, inputs in splits.items()]
    clients = None
    if client_keys != CLIENT_KEYS or any(_find(arrays, client_keys, split) for split in splits):
        columns = [
            read_column(_beside(arrays, client_keys, split, inputs)) for split, inputs in splits.items()
        ]
        clients = np.concatenate([column.astype(str) for column in columns])
    classes = _find(arrays, CLASS_KEYS, "")
    return Part(
        path,
        _inputs(path, list(splits.values()), settings, as_saved),
        np.concatenate(labels),
        tuple(map(str, read_column(classes))) if classes else None,
        clients,
        splits=tuple(array.key for array in splits.values()),
    )


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise InputError(
            f"{path} is not a whole .npz file ({error}). Save it again with numpy.savez."
        ) from error


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    if np.lib.format.read_magic(stream) == (1, 0):
        return np.lib.format.read_array_header_1_0(stream)
    return np.lib.format.read_array_header_2_0(stream)


def stored_arrays(path: Path) -> dict[str, StoredArray]:
    arrays = {}
    with _opened(path) as archive:
        for key in (name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(f"{key}.npy") as stream:
                arrays[key.lower()] = StoredArray(path, key, *_header(stream))
    return arrays


def _keys(settings: DataSettings, setting: str, usual: tuple[str, ...]) -> tuple[str, ...]:
    name = getattr(settings, setting)
    return usual if name == DataSettings.model_fields[setting].default else (name.lower(),)


def _find(arrays: dict[str, StoredArray], keys: Iterable[str], split: str) -> StoredArray | None:
    for key in keys:
        for name in (f"{key}_{split}", f"{split}_{key}") if split else (key,):
            if name in arrays:
                return arrays[name]
    return None


def _beside(
    arrays: dict[str, StoredArray], keys: tuple[str, ...], split: str, inputs: StoredArray
) -> StoredArray:
    """The array that has one entry for each of `inputs`."""
    array = _find(arrays, keys, split)
    if array is None:
        raise InputError(
            f"{inputs} has no '{keys[0]}{'_' if split else ''}{split}' beside it; "
            f"the file holds {listing(arrays)}. "
            "Add it, or name the array in data.label_column or data.client_column."
        )
    if array.shape[:1] != inputs.shape[:1]:
        raise InputError(
            f"{array} has shape {array.shape}, but '{inputs.key}' has {inputs.shape}. "
            "Save both with one record along the first axis."
        )
    return array


def _check_inputs(path: Path, inputs: list[StoredArray]) -> None:
    for array in inputs:
        if array.dtype.kind not in "biuf" or len(array.shape) not in (2, 3, 4) or 0 in array.shape:
            raise InputError(
                f"{array} is {array.dtype} of shape {array.shape}. Save numbers, as (records, height, "
                "width), "
                "the same with channels first or last, or (records, features). "
                "Images of mixed sizes go in a folder."
            )
        if array.shape[1:] != inputs[0].shape[1:]:
            raise InputError(
                f"{array} has shape {array.shape}, but '{inputs[0].key}' {inputs[0].shape}. Save them alike."
            )
    records = sum(array.shape[0] for array in inputs)
    limits.check(path, "records", records, limits.RECORDS)
    if len(inputs[0].shape) == 2:
        limits.check_table(path, records, inputs[0].shape[1])


def _inputs(
    path: Path, arrays: list[StoredArray], settings: DataSettings, as_saved: bool
) -> Table | list[Images]:
    if len(arrays[0].shape) > 2:
        return [ArrayImages(array, settings) for array in arrays]
    return number_table(path, np.concatenate([array.read() for array in arrays]), as_saved)


def _labels(array: StoredArray) -> np.ndarray:
    if len(array.shape) != 2 or array.shape[1] == 1:
        return read_column(array)
    values = array.read()
    if values.dtype.kind in "biuf" and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        return values.argmax(axis=1)
    raise InputError(
        f"{array} has shape {array.shape} and is not one-hot. Save exactly one class per record."
    )


def read_column(array: StoredArray) -> np.ndarray:
    """Whole numbers as int64, or text."""
    values = array.read()
    if values.size != len(values):
        raise InputError(f"{array} has shape {array.shape}. Save it as one column.")
    values = values.ravel()
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "replace")
    if values.dtype.kind == "f":
        broken = ~np.isfinite(values) | (values != np.rint(values))
        if broken.any():
            raise InputError(
                f"{array} is {values[broken][0]} for record {broken.argmax()}. "
                "Classes and clients are whole numbers or names."
            )
    return values.astype(np.int64 if values.dtype.kind in "biuf" else str)
