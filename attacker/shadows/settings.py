"""Which sources of shadows are on. None is unless it is named."""

from typing import Literal

from pydantic import Field, field_validator

from fl.section import Section
from pool.settings import PoolSettings

MOST_SHADOWS = 1024


def shadow_records(records: int, auxiliary: int, member_fraction: float) -> int:
    """How many a shadow trains on: half the candidates, and auxiliary records up to the target's number."""
    half = (records - auxiliary) / 2
    return round(min(max(member_fraction * records, half), half + auxiliary))


class Count(Section):
    count: int = Field(4, le=MOST_SHADOWS)

    @field_validator("count")
    @classmethod
    def _in_pairs(cls, count: int) -> int:
        if count < 2 or count % 2:
            raise ValueError(
                f"{count} will not do. An online attack needs an IN and an OUT shadow for each record, "
                "so shadows come in pairs. Use 2, 4, 6, ..."
            )
        return count


class Masking(Count):
    """`count` central shadows, and a masked copy of each."""

    layers: Literal["last", "convolutions"] = "last"
    probability: float = Field(0.1, gt=0, lt=1)


class Distilling(Section):
    count: int = Field(2, ge=1, le=MOST_SHADOWS)


class ShadowSettings(Section):
    # From the most to the least like a federated target.
    federated: Count | None = None
    shapool: PoolSettings | None = None
    central: Count | None = None
    masked: Masking | None = None
    distilled: Distilling | None = None

    @property
    def named(self) -> dict[str, Section]:
        return {name: settings for name, settings in self if settings is not None}
