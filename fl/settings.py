"""The settings of a federation."""

from typing import Any, Literal

from pydantic import Field, PositiveInt

from fl.data.settings import DataSettings
from fl.models.settings import ModelSettings
from fl.section import Reference, Section
from fl.training.settings import RecordPrivacy, TrainingSettings


class FederationSettings(Section):
    rounds: int = Field(15, ge=1)
    local_epochs: int = Field(2, ge=1)
    strategy: Reference = "FedAvg"
    strategy_options: dict[str, Any] = Field(default_factory=dict)
    statistics: Literal["average", "strategy"] = "average"  # who aggregates batch-norm statistics
    client_mods: tuple[Reference, ...] = ()
    client_update: Reference | None = None
    snapshots: tuple[PositiveInt, ...] = ()  # rounds whose global model is kept


class ClientPrivacy(Section):
    """Central DP: the server clips each client's update, and adds noise to their mean."""

    clipping: Literal["fixed", "adaptive"] = "fixed"
    noise_multiplier: float = Field(1.0, gt=0)
    clipping_norm: float = Field(1.0, gt=0)  # the first round's, where it adapts


class PrivacySettings(Section):
    client: ClientPrivacy | None = None
    record: RecordPrivacy | None = None
    delta: float = Field(1e-5, gt=0, lt=1)

    @property
    def is_on(self) -> bool:
        return self.client is not None or self.record is not None


class RuntimeSettings(Section):
    """Where the work runs."""

    actors: int | None = Field(None, ge=1)
    threads: int = Field(1, ge=1)  # per actor; sums depend on it, so it does not follow the machine
    address: str | None = Field(None, pattern=r"^[^/]+:\d{1,5}$")  # HOST:PORT of a running Ray cluster
    startup_timeout: float = Field(180, gt=0)
    reply_timeout: float = Field(3600, gt=0)


class FederatedSettings(Section):
    seed: int = Field(0, ge=0)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    data: DataSettings = DataSettings()
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()
    federation: FederationSettings = FederationSettings()
    privacy: PrivacySettings = PrivacySettings()
    runtime: RuntimeSettings = RuntimeSettings()
