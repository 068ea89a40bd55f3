"""Flower arrays that cross between processes through shared memory."""

from typing import Any

import numpy as np
from flwr.app import Array, ArrayRecord, RecordDict
from flwr.common.constant import SType

from fl.training.weights import Arrays


class SharedArray(Array):
    """Holds a NumPy array, which Ray hands over without pickling it. Flower's bytes are made on demand."""

    def __init__(self, values: np.ndarray) -> None:
        vars(self).update(dtype=str(values.dtype), shape=values.shape, stype=SType.NUMPY, values=values)

    def __getattr__(self, name: str) -> Any:
        if name != "data":
            raise AttributeError(name)
        return Array(vars(self)["values"]).data

    def numpy(self) -> np.ndarray:
        # A copy, since strategies and mods work in place on what they get.
        return super().numpy() if "data" in vars(self) else vars(self)["values"].copy()


def view(array: Array) -> np.ndarray:
    """The values, to be read only."""
    return (
        vars(array)["values"]
        if isinstance(array, SharedArray) and "data" not in vars(array)
        else array.numpy()
    )


def to_record(arrays: Arrays) -> ArrayRecord:
    record = ArrayRecord()  # its constructor would turn each array into bytes
    record.update({name: SharedArray(values) for name, values in arrays.items()})
    return record


def from_record(record: ArrayRecord) -> Arrays:
    return {name: view(array) for name, array in record.items()}


def shared(content: RecordDict) -> RecordDict:
    return RecordDict(
        {
            key: to_record(from_record(record)) if isinstance(record, ArrayRecord) else record
            for key, record in content.items()
        }
    )
