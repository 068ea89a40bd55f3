"""Settings and data, checked and ready to train. A plan holds no coins."""

from dataclasses import dataclass, replace
from functools import cached_property
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np

from fl import plugins
from fl.data.dataset import Dataset
from fl.data.split import Split
from fl.grid import Roster
from fl.server import Federation
from fl.settings import FederatedSettings, FederationSettings
from fl.stages import Stages, key
from fl.strategies import Instance, StrategySource
from fl.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    settings: FederatedSettings
    dataset: Dataset
    split: Split
    strategy: Instance | None = None  # in place of federation.strategy

    @cached_property
    def recipe(self) -> Recipe:
        return make_recipe(self.settings, self.dataset)

    @cached_property
    def recipe_key(self) -> str:
        """Stands for the records and for how one model is trained on them."""
        model = self.recipe.model
        weights = model.weights and Path(model.weights)
        unlocated = model.model_copy(
            update={"name": _by_content(model.name), "options": _with_files(model.options), "weights": None}
        )
        data = self.dataset.inputs, self.dataset.labels, self.recipe.classes
        return key(data, unlocated, weights, self.settings.training, self.settings.privacy.record)

    @property
    def source(self) -> StrategySource:
        return StrategySource(self.settings, len(self.split.client_names), self.strategy)

    def federation(self, member: np.ndarray, seed: int, stages: Stages, kind: str) -> Federation:
        """The user's federation on the records that `member` marks."""
        return self._federation(self.source, self.split, member, seed, stages, kind)

    def central(self, member: np.ndarray, seed: int, stages: Stages, kind: str) -> Federation:
        """One client that holds all those records, for as many epochs."""
        own = self.settings.federation
        plain = {
            "federation": FederationSettings(rounds=own.rounds, local_epochs=own.local_epochs),
            "privacy": self.settings.privacy.model_copy(update={"client": None}),
        }
        split = replace(self.split, clients=np.minimum(self.split.clients, 0), client_names=("central",))
        return self._federation(
            StrategySource(self.settings.model_copy(update=plain), 1), split, member, seed, stages, kind
        )

    def _federation(
        self,
        source: StrategySource,
        split: Split,
        member: np.ndarray,
        seed: int,
        stages: Stages,
        kind: str,
    ) -> Federation:
        settings, privacy = source.settings.federation, source.settings.privacy
        records = split.by_client(member)
        fraction = self.settings.data.member_fraction
        planned = [max(1, round(len(own) * fraction)) for own in split.by_client(split.in_use)]
        # Central DP needs all clients to weigh the same. Under DP-SGD the true count is private.
        examples = (
            [1] * len(records) if privacy.client else planned if privacy.record else list(map(len, records))
        )
        unlocated = settings.model_dump(mode="json") | {
            "strategy": source.instance.key if source.instance else _by_content(settings.strategy),
            "client_mods": [_by_content(mod) for mod in settings.client_mods],
            "client_update": _by_content(settings.client_update or ""),
        }
        path = stages.path(
            kind, self.recipe_key, unlocated, privacy.client, split.clients, member, planned, seed
        )
        source = replace(source, clients=sum(len(own) > 0 for own in records))
        return Federation(source, Roster(split.client_names, records, planned, examples), seed, path)


def _by_content(name: str) -> str:
    return f"{plugins.fingerprint(name)}:{name.rpartition(':')[2]}" if plugins.is_reference(name) else name


def _with_files(options: dict[str, Any]) -> dict[str, Any]:
    """An option that names a file stands for what the file holds. `Path.is_file` raises on long text."""
    files = (name for name, value in options.items() if isinstance(value, str) and isfile(value))  # noqa: PTH113
    return options | {name: key(Path(options[name])) for name in files}


def make_recipe(settings: FederatedSettings, dataset: Dataset) -> Recipe:
    norm = settings.model.norm or ("group" if settings.privacy.is_on else "batch")
    model = settings.model.model_copy(update={"norm": norm})
    return Recipe(
        model, settings.training, dataset.input_shape, len(dataset.class_names), settings.privacy.record
    )
