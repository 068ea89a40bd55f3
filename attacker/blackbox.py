"""The released model as an outsider has it: records in, probabilities out, queries counted."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from attacker.views import View
from fl.errors import RunError
from fl.progress import Advance
from fl.training.batches import DeviceData

Answer = Callable[[Tensor], np.ndarray]  # a float32 batch to (records, classes) log-probabilities

VALUES_PER_BATCH = {"cpu": 2**20, "cuda": 2**23}  # each batch pays for casting and reordering the weights


def log_probabilities(predict: Callable[[Tensor], Tensor]) -> Answer:
    """In float64: float32 probabilities round to 1, and would tie the top of every ranking."""
    return lambda inputs: torch.log_softmax(predict(inputs).double(), 1).cpu().numpy()


class BlackBox:
    def __init__(self, answer: Answer, data: DeviceData) -> None:
        self._answer, self._data = answer, data
        self.queries = 0

    def query(
        self, records: np.ndarray, views: Sequence[View], advance: Advance = lambda _: None
    ) -> np.ndarray:
        """(records, views, classes) log-probabilities."""
        size = min(
            4096, max(1, VALUES_PER_BATCH[self._data.device.type] // self._data.inputs(records[:1]).numel())
        )
        answers = []
        for start in range(0, len(records), size):
            inputs = self._data.inputs(records[start : start + size])
            answers.append(np.stack([self._ask(view(inputs)) for view in views], axis=1))
            self.queries += len(inputs) * len(views)
            if not np.isfinite(answers[-1]).all():
                raise RunError("A model answered with NaN or infinity, so it cannot be audited.")
            advance(len(inputs))
        return np.concatenate(answers)

    def _ask(self, inputs: Tensor) -> np.ndarray:
        """In halves, where the batch is too large for the GPU."""
        try:
            return self._answer(inputs)
        except torch.OutOfMemoryError as error:
            if len(inputs) == 1:
                raise RunError(f"The GPU ran out of memory during the queries: {error}") from error
        return np.concatenate([self._ask(half) for half in inputs.chunk(2)])
