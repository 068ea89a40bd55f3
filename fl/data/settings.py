"""Which records there are, and how they are split."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator

from fl.section import Section, absolute

BUILT_IN = ("digits", "cifar10", "cifar100", "mnist", "fashion-mnist", "svhn")


def built_in_name(source: str) -> str | None:
    """Also for `CIFAR-10`, unless there is a folder of that name."""
    spellings = {name.replace("-", ""): name for name in BUILT_IN}
    found = spellings.get(source.lower().replace("-", "").replace("_", ""))
    return found if source == found or not Path(source).exists() else None


class WrongLabels(Section):
    """Gives one client wrong labels, before the coin, to show what an exposed client looks like."""

    client: str
    fraction: float = Field(gt=0, le=1)


class DataSettings(Section):
    source: str = "digits"
    limit: int | None = Field(None, ge=2)
    candidates: int | None = Field(None, ge=2)
    clients: int = Field(10, ge=1, le=10_000)
    partition: Literal["iid", "dirichlet", "natural"] = "iid"
    concentration: float = Field(0.5, gt=0)
    member_fraction: float = Field(0.5, gt=0, lt=1)
    wrong_labels: WrongLabels | None = None
    image_size: int | None = Field(None, ge=1, le=1024)
    channels: Literal[1, 3] | None = None  # None: grey only if every image is
    stream_above_mb: float = Field(1024, ge=0)  # larger images stay on disk
    label_column: str = "label"
    client_column: str = "client"
    ignore_columns: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()  # categories, even where they look like numbers or dates
    decimal: Literal[".", ","] | None = None  # None: as the table's numbers show

    @field_validator("source")
    @classmethod
    def _absolute_unless_built_in(cls, source: str) -> str:
        return built_in_name(source) or absolute(source)

    def given_clients(self, named: bool) -> Self:
        """Data that names its clients keeps them, unless the settings ask for others."""
        is_open = self.model_fields_set.isdisjoint({"partition", "clients"})
        return self.model_copy(update={"partition": "natural"}) if named and is_open else self
