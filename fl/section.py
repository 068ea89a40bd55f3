"""What every group of settings has in common."""

from os.path import expanduser, realpath
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


def absolute(path: str) -> str:
    return realpath(expanduser(path))  # noqa: PTH111  Path.expanduser raises for an unknown user


def absolute_reference(reference: str) -> str:
    location, colon, name = reference.rpartition(":")
    return f"{absolute(location)}{colon}{name}" if location.endswith(".py") else reference


# Made absolute, so that a run folder's config.yaml holds from any working directory.
AbsolutePath = Annotated[str, AfterValidator(absolute)]
Reference = Annotated[str, AfterValidator(absolute_reference)]
