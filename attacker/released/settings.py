"""Which finished model is audited, and on which records."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from fl.section import AbsolutePath, Section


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
        location, colon, name = model.rpartition(":")
        if not (colon and name.isidentifier()):
            return str(Path(model).expanduser().resolve())
        return f"{Path(location).expanduser().resolve()}:{name}" if location.endswith(".py") else model

    @property
    def kind(self) -> Literal["weights", "onnx", "function"]:
        _, colon, name = self.model.rpartition(":")
        if colon and name.isidentifier():
            return "function"
        return "onnx" if self.model.lower().endswith(".onnx") else "weights"
