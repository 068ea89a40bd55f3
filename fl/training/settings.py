"""How one model is trained."""

import math
from typing import Literal

from pydantic import Field

from fl.section import Section


class TrainingSettings(Section):
    batch_size: int = Field(64, ge=2)
    learning_rate: float = Field(0.05, gt=0)
    schedule: Literal["constant", "cosine"] = "constant"  # from round to round
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: float = Field(0.0, ge=0)
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    augment: bool = False
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    compile: bool = False

    def rate_at(self, done: float) -> float:
        """The learning rate once that share of the training is done."""
        return self.learning_rate * (cosine_decay(done) if self.schedule == "cosine" else 1)


def cosine_decay(done: float) -> float:
    return (1 + math.cos(math.pi * done)) / 2


class RecordPrivacy(Section):
    """DP-SGD: each record's gradient is clipped, and noise is added to their sum."""

    noise_multiplier: float = Field(1.0, gt=0)
    clipping_norm: float = Field(1.0, gt=0)
