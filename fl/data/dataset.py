"""Records as every other part sees them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Dataset:
    """A record's number is its row here, which is its position in the source.

    `inputs` is (records, height, width, channels) for images, as uint8 or as float32 in [0, 1], and
    (records, features) float32 for tables. Large data is an `np.memmap` of a whole `.npy` file.
    """

    inputs: np.ndarray
    labels: np.ndarray  # int64, indexes class_names
    class_names: tuple[str, ...]
    clients: np.ndarray | None = None  # int64, indexes client_names; None if the data names no clients
    client_names: tuple[str, ...] = ()
    record_names: tuple[str, ...] | None = None  # file names, for image folders
    public: bool = False  # a built-in benchmark, whose images a report may show
    notes: tuple[str, ...] = ()  # sentences for the report on how the source was read, such as a resizing

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_images(self) -> bool:
        return self.inputs.ndim == 4

    @property
    def input_shape(self) -> tuple[int, ...]:
        """What a model receives for one record: (channels, height, width) or (features,)."""
        shape = self.inputs.shape[1:]
        return (shape[2], shape[0], shape[1]) if self.is_images else shape
