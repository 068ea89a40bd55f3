"""Which network is trained."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from fl.section import AbsolutePath, Reference, Section


class ModelSettings(Section):
    name: Reference = "resnet18"
    width: int | None = Field(None, ge=1, le=4096)  # of the first stage; None is the network's usual one
    stem: Literal["cifar", "imagenet"] = "cifar"
    norm: Literal["batch", "group"] | None = None  # None: group under differential privacy, else batch
    options: dict[str, Any] = Field(default_factory=dict)  # keyword arguments for a factory
    weights: AbsolutePath | None = None  # starting weights
    # Images reach a model in [0, 1], less input_mean, over input_std: one value, or one per channel.
    input_mean: tuple[float, ...] = (0.0,)
    input_std: tuple[PositiveFloat, ...] = (1.0,)

    @field_validator("input_mean", "input_std", mode="before")
    @classmethod
    def _one_value_needs_no_list(cls, values: Any) -> Any:
        return (values,) if isinstance(values, int | float | str) else values
