"""Which property is asked about, and how often."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from fl.section import Section

Share = Annotated[float, Field(ge=0, le=1)]


class PropertySettings(Section):
    value: str  # a class, or what `column` holds
    column: str | None = None  # of a table; None: the label
    shares: tuple[Share, Share]  # the paper's t0 and t1
    records: int | None = Field(None, ge=16)  # that each federation trains on; None: half of what is possible
    trials: int = Field(20, ge=2, le=10_000)

    @model_validator(mode="after")
    def _two_hypotheses(self) -> Self:
        if self.shares[0] == self.shares[1]:
            raise ValueError("the two shares are the same. Give two that differ, such as [0.05, 0.15].")
        return self
