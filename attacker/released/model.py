"""Opens a model trained elsewhere, whatever its form, as one kind of function."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attacker.released.answers import BadAnswer, Logits, Probabilities, as_matrix
from attacker.released.class_order import class_order_problem
from attacker.released.onnx_model import OnnxModel
from attacker.released.settings import ReleasedSettings
from fl import plugins
from fl.data.dataset import Dataset
from fl.errors import InputError, RunError
from fl.models.build import build_model, naming_problems, scaling_problems
from fl.models.settings import ModelSettings
from fl.models.weights import load_weights
from fl.training.batches import as_inputs, standardize
from fl.training.predict import Predictor

TRIAL_RECORDS = 256
MOST_TRIAL_RECORDS = 2048
TRIAL_RECORDS_PER_CLASS = 10


class ReleasedModel:
    """float32 images (batch, channels, height, width) in [0, 1], or rows, to float64 log-probabilities."""

    def __init__(self, released: ReleasedSettings, answer: Callable[[Tensor], Any], dataset: Dataset) -> None:
        """Asks about a few records now, so that a misfit is bad input and not a failed run."""
        self._released, self._answer, self._classes = released, answer, len(dataset.class_names)
        records = _trial_records(dataset)
        self.trial_queries = len(records)
        try:
            batches = np.split(records, range(released.batch_size, len(records), released.batch_size))
            values = np.concatenate(
                [self._ask(as_inputs(torch.tensor(dataset.inputs[batch]))) for batch in batches]
            )
            self._reading = _reading(released, values)
            predicted = self._reading.log_probabilities(values).argmax(axis=1)
        except BadAnswer as error:
            raise InputError(f"released.model: {released.model} {error}") from error
        problem = (
            None
            if released.classes
            else class_order_problem(predicted, dataset.labels[records], dataset.class_names)
        )
        if problem:
            raise InputError(problem)

    def __call__(self, inputs: Tensor) -> np.ndarray:
        try:
            values = [self._ask(batch) for batch in inputs.split(self._released.batch_size)]
            return self._reading.log_probabilities(np.concatenate(values))
        except BadAnswer as error:
            raise RunError(f"The released model {self._released.model} {error}") from error

    def _ask(self, inputs: Tensor) -> np.ndarray:
        try:
            answer = self._answer(inputs)
        except (Exception, SystemExit) as error:
            raise BadAnswer(
                f"fails on a batch of shape {tuple(inputs.shape)}: {type(error).__name__}: "
                f"{str(error).rstrip('.')}. "
                "Check that it takes such inputs; released.batch_size limits their number."
            ) from error
        return as_matrix(answer, len(inputs), self._classes)


def open_model(
    released: ReleasedSettings, settings: ModelSettings, dataset: Dataset, device: torch.device
) -> ReleasedModel:
    """A model that cannot be opened or does not fit is an InputError; its later faults are RunErrors."""
    problems = scaling_problems(settings, dataset.input_shape)
    if released.kind == "weights":
        problems += naming_problems(settings, dataset.input_shape)
    if problems:
        raise InputError(*problems)
    if released.kind == "weights":
        with torch.random.fork_rng(devices=[]):
            network = build_model(settings, dataset.input_shape, len(dataset.class_names))
        load_weights(network, released.model, "If only the number of classes differs, set released.classes.")
        return ReleasedModel(released, Predictor(network, settings, device), dataset)

    function = (
        OnnxModel(released.model, dataset.input_shape)
        if released.kind == "onnx"
        else plugins.load(released.model)
    )

    def answer(inputs: Tensor) -> Any:
        # A copy, as the function may change its argument.
        return function(standardize(inputs, settings).cpu().numpy().copy())

    return ReleasedModel(released, answer, dataset)


def _reading(released: ReleasedSettings, values: np.ndarray) -> Logits | Probabilities:
    probabilities = Probabilities.like(values)
    # A function is not second-guessed: percentages, or scores of each class by itself, would pass for logits.
    if released.outputs == "probabilities" or (released.outputs is None and released.kind == "function"):
        return probabilities
    return Logits() if released.outputs == "logits" or probabilities.unfit(values).any() else probabilities


def _trial_records(dataset: Dataset) -> np.ndarray:
    count = min(max(TRIAL_RECORDS, TRIAL_RECORDS_PER_CLASS * len(dataset.class_names)), MOST_TRIAL_RECORDS)
    return np.random.default_rng(0).choice(len(dataset), min(count, len(dataset)), replace=False)
