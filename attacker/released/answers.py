"""Checks what a model answers, and turns it into log-probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

SUM_TOLERANCE = 0.01  # half precision needs this much
FINEST_ROUNDING = 8  # decimals
FLOAT32_ERROR = 1.2e-7
UNDERFLOW = 1e-45  # under the least float32


class BadAnswer(Exception):
    """Completes the sentence "The model ..." with a cause and its fix."""


def as_matrix(answer: Any, records: int, classes: int) -> np.ndarray:
    """(records, classes) float64, or (records, 1) from a model of two classes that scores the second."""
    if isinstance(answer, torch.Tensor):
        answer = answer.detach().cpu().double()
    try:
        values = np.asarray(answer)
    except (TypeError, ValueError, RuntimeError):
        values = np.asarray(None)
    if values.dtype.kind not in "biuf" or values.ndim == 0:
        raise BadAnswer(f"answers with {answer!r:.60}. Return an array of numbers, one row per record.")
    if values.shape == (records,) and classes == 2:
        values = values[:, None]
    if values.ndim != 2 or len(values) != records:
        raise BadAnswer(
            f"answers {records} records with shape {values.shape}. "
            f"Return ({records}, {classes}): for each record, the probability of every class."
        )
    if values.shape[1] != classes and (values.shape[1], classes) != (1, 2):
        raise BadAnswer(
            f"has {values.shape[1]} outputs, but the records' labels suggest {classes} classes. "
            "Set released.classes to the label of each output, in order."
        )
    if np.isnan(values).any() or np.isposinf(values).any() or np.isinf(values).all(axis=1).any():
        raise BadAnswer("answers with NaN or infinity. Check its weights, and the scaling of its inputs.")
    return values.astype(np.float64)


@dataclass(frozen=True)
class Logits:
    def log_probabilities(self, values: np.ndarray) -> np.ndarray:
        if values.shape[1] == 1:
            values = np.hstack([np.zeros_like(values), values])
        # The logarithm of a probability that has underflowed is minus infinity.
        least = np.where(np.isinf(values), np.inf, values).min(axis=1, keepdims=True)
        return _normalized(np.where(np.isinf(values), np.minimum(least, np.log(UNDERFLOW)), values))


@dataclass(frozen=True)
class Probabilities:
    step: float  # what they are rounded to; 0 if they are not

    @classmethod
    def like(cls, values: np.ndarray) -> "Probabilities":
        """Fixed from the first answers, so that no record's result depends on its batch."""
        for decimals in range(1, FINEST_ROUNDING + 1):
            rounded, step = values.round(decimals), 10.0**-decimals
            close = np.abs(values - rounded).max() <= min(FLOAT32_ERROR, step / 100)
            if close and rounded[values > 0].all():  # a very confident model is close to 0 and 1, too
                return cls(step)
        return cls(0.0)

    def unfit(self, values: np.ndarray) -> np.ndarray:
        """Which rows cannot be probabilities, however they were rounded or cut to the largest few."""
        outside = ((values < -1e-6) | (values > 1 + 1e-6)).any(axis=1)
        if values.shape[1] == 1:
            return np.asarray(outside)
        shown, total = (values > 0).sum(axis=1), values.sum(axis=1)
        slack = SUM_TOLERANCE + shown * self.step / 2
        hidden = (values.shape[1] - shown) * _least_shown(values)[:, 0]
        blank = (shown == 0) & (values.shape[1] * self.step / 2 < 1)
        return outside | blank | (total > 1 + slack) | (total + hidden < 1 - slack)

    def log_probabilities(self, values: np.ndarray) -> np.ndarray:
        unfit = self.unfit(values)
        if unfit.any():
            row = values[unfit.argmax()]
            raise BadAnswer(
                f"answers with values from {row.min():.4g} to {row.max():.4g} that sum to {row.sum():.4g}, "
                "which "
                "are not probabilities. Return a softmax, or set released.outputs: "
                "logits if that is what they are."
            )
        if values.shape[1] == 1:
            values = np.hstack([1 - values, values])
        # Zeros share what the others leave over, or else a part of what rounding could hide. A tiny constant
        # would keep the order, but its huge margins would swamp the attacks that compare with shadows.
        zero = values <= 0
        left_over = 1 - values.sum(axis=1, keepdims=True)
        hidden = max(min(self.step, 0.01) / 4, UNDERFLOW)
        visible = self.step / 2 if self.step else SUM_TOLERANCE
        share = np.where(left_over > visible, left_over, hidden) / np.maximum(
            1, zero.sum(axis=1, keepdims=True)
        )
        return _normalized(np.log(np.where(zero, np.minimum(share, _least_shown(values) / 2), values)))


def _least_shown(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, 1).min(axis=1, keepdims=True)


def _normalized(logits: np.ndarray) -> np.ndarray:
    return torch.from_numpy(logits).log_softmax(dim=1).numpy()
