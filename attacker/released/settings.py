"""Which finished model is audited, and on which records."""

from typing import Literal

from pydantic import Field, field_validator

from fl.section import AbsolutePath, Section, absolute, absolute_reference


def _names_function(model: str) -> bool:
    _, colon, name = model.rpartition(":")
    return bool(colon) and name.isidentifier()


class ReleasedSettings(Section):
    # A file of weights for the `model` section's network, an .onnx file, or file.py:function.
    model: str
    members: AbsolutePath  # records that the model was trained on, in any form that data.source takes
    held_out: AbsolutePath  # records of the same clients that it never saw
    classes: tuple[str, ...] | None = None  # in the order of the model's outputs; None takes the data's own
    outputs: Literal["probabilities", "logits"] | None = None  # None: as the first answers show
    batch_size: int = Field(256, ge=1)  # the most records that the model is asked about at once

    @field_validator("model")
    @classmethod
    def _absolute(cls, model: str) -> str:
        return absolute_reference(model) if _names_function(model) else absolute(model)

    @property
    def kind(self) -> Literal["weights", "onnx", "function"]:
        if _names_function(self.model):
            return "function"
        return "onnx" if self.model.lower().endswith(".onnx") else "weights"
