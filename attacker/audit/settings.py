"""An experiment's settings. Reading them imports nothing heavy, so a typo is answered at once."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from attacker.property.settings import PropertySettings
from attacker.released.settings import ReleasedSettings
from attacker.shadows.settings import ShadowSettings
from fl.section import Section
from fl.settings import FederatedSettings


class ResMiaSettings(Section):
    # None: 2, 4, ... 32, as far as the image's size goes.
    factors: tuple[Annotated[int, Field(ge=2, le=1024)], ...] | None = Field(None, min_length=1)
    enlargement: Literal["nearest", "bilinear"] = "nearest"

    @field_validator("factors")
    @classmethod
    def _ever_coarser(cls, factors: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if factors and list(factors) != sorted(set(factors)):
            raise ValueError("each factor must be larger than the one before, as in [2, 4, 8].")
        return factors


class LiraSettings(Section):
    spread: Literal["shared", "per-record"] = "shared"


class RmiaSettings(Section):
    temperature: float = Field(2.0, gt=0)
    signal: Literal["softmax", "margin"] = "softmax"
    gamma: float = Field(1.0, gt=0)
    offline_slope: float | None = Field(None, ge=0, le=1)  # the paper's a; None: fitted


class AttackSettings(Section):
    headline: str | None = None  # None: the first there is of a fixed order of preference
    views: int | None = Field(None, ge=1)  # on which shadows are queried; None is all
    res_mia: ResMiaSettings = ResMiaSettings()
    lira: LiraSettings = LiraSettings()
    rmia: RmiaSettings = RmiaSettings()


class ReportSettings(Section):
    images: bool = False  # embed the user's own records


class Settings(FederatedSettings):
    released: ReleasedSettings | None = None
    shadows: ShadowSettings = ShadowSettings()
    attacks: AttackSettings = AttackSettings()
    property: PropertySettings | None = None  # for the `property` command alone
    report: ReportSettings = ReportSettings()
