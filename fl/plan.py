"""Settings and data, checked and ready to train. A plan holds no coins."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from flwr.clientapp.mod import LocalDpMod

from fl import plugins
from fl.data.dataset import Dataset
from fl.data.split import Split
from fl.errors import InputError
from fl.grid import Roster
from fl.models.build import model_problems
from fl.server import Federation
from fl.settings import FederatedSettings, FederationSettings
from fl.stages import Stages, key
from fl.strategies import Instance, StrategySource
from fl.training.recipe import Recipe
from fl.update import ClientUpdate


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
        unlocated = model.model_copy(update={"name": _by_content(model.name), "weights": None})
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


def make_recipe(settings: FederatedSettings, dataset: Dataset) -> Recipe:
    norm = settings.model.norm or ("group" if settings.privacy.is_on else "batch")
    model = settings.model.model_copy(update={"norm": norm})
    return Recipe(
        model, settings.training, dataset.input_shape, len(dataset.class_names), settings.privacy.record
    )


def recipe_problems(settings: FederatedSettings, dataset: Dataset) -> list[str]:
    recipe = make_recipe(settings, dataset)
    problems = model_problems(recipe.model, recipe.input_shape, recipe.classes)
    noises_updates = _has_privacy_mod(settings.federation)
    if not problems and (settings.privacy.is_on or noises_updates):
        model = recipe.new_model(seed=0)
        if any(getattr(module, "track_running_stats", False) for module in model.modules()):
            problems.append(
                "Under differential privacy a model may keep no batch-norm statistics, as they would leave "
                "the clients unprotected. Set model.norm=group, or use GroupNorm in your own model."
            )
        elif settings.privacy.record:
            from fl.training.private import private_model_problems  # Opacus takes seconds to import

            problems += private_model_problems(model)
    if settings.training.augment and not dataset.is_images:
        problems.append("training.augment shifts and mirrors images, and this is a table. Set it to false.")
    if settings.runtime.address and isinstance(dataset.inputs, np.memmap):
        problems.append("Data this large is streamed from this machine's disk. Leave runtime.address out.")
    return problems


def federation_problems(settings: FederatedSettings, clients: int, strategy: Instance | None) -> list[str]:
    federation = settings.federation
    problems = StrategySource(settings, clients, strategy).problems()
    if settings.device == "cuda" and not settings.runtime.address and not torch.cuda.is_available():
        problems.append("device is 'cuda', but PyTorch finds no GPU. Set device=cpu.")
    if max(federation.snapshots, default=0) > federation.rounds:
        problems.append(f"federation.snapshots names a round past the last, which is {federation.rounds}.")
    for reference in filter(None, (*federation.client_mods, federation.client_update)):
        try:
            loaded = plugins.load(reference)
        except InputError as error:
            problems += error.problems
            continue
        is_class = isinstance(loaded, type)
        if reference == federation.client_update and not (is_class and issubclass(loaded, ClientUpdate)):
            problems.append(
                f"federation.client_update: {reference} is no subclass of fl.update.ClientUpdate."
            )
        if reference in federation.client_mods and (is_class or not callable(loaded)):
            problems.append(
                f"federation.client_mods: {reference} is no mod. Name a function, or an instance, that takes "
                "(message, context, call_next)."
            )
    return problems


def _has_privacy_mod(federation: FederationSettings) -> bool:
    with suppress(InputError):  # federation_problems names it
        return any(isinstance(plugins.load(mod), LocalDpMod) for mod in federation.client_mods)
    return False
