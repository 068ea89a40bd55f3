"""What every group of settings has in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())


def _absolute_reference(reference: str) -> str:
    location, colon, name = reference.rpartition(":")
    return f"{_absolute(location)}{colon}{name}" if location.endswith(".py") else reference


# Made absolute, so that a run folder's config.yaml holds from any working directory.
AbsolutePath = Annotated[str, AfterValidator(_absolute)]
Reference = Annotated[str, AfterValidator(_absolute_reference)]
