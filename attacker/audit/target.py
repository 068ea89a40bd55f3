"""The model under audit with its answer key: trained here by the federation, or brought by the user."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from attacker.audit.checks import STAGES, shadow_problems
from attacker.audit.folder import RunFolder
from attacker.audit.settings import Settings
from attacker.blackbox import Answer, log_probabilities
from fl import plugins
from fl.checks import device_problems, federation_problems, recipe_problems
from fl.data.dataset import Dataset
from fl.data.sources import load
from fl.data.split import find_originals, has_no_copy, split_problems, split_records, toss_coins
from fl.errors import InputError
from fl.models.build import staging_problems
from fl.plan import Plan, make_recipe
from fl.seeds import derive
from fl.server import Federation
from fl.stages import Stages, key
from fl.strategies import AnyStrategy, Instance
from fl.training.hardware import choose_device
from fl.training.predict import Predictor
from fl.training.weights import load_arrays, load_facts, write_weights
from fl.work import FederationWork
from pool.training import stage_count


@dataclass(frozen=True)
class Target:
    settings: Settings  # as fitted to the data
    plan: Plan
    member: np.ndarray  # the answer key, per record
    released: Answer | None = None  # a model trained elsewhere
    released_key: str = ""

    def federation(self, stages: Stages) -> Federation:
        return self.plan.federation(self.member, derive(self.plan.settings.seed, "target"), stages, "target")

    def work(self, stages: Stages) -> FederationWork:
        return FederationWork(self.federation(stages), self.plan.recipe)

    @cached_property
    def subject(self) -> str:
        """Tells this model and its records from any other."""
        if self.released:
            return key(self.released_key, self.plan.dataset.inputs, self.plan.dataset.labels, self.member)
        return self.federation(Stages(Path())).path.stem.removeprefix("target-")

    def facts(self, folder: RunFolder) -> dict[str, Any]:
        return {} if self.released else load_facts(folder.model)

    def open(self, weights: Path) -> Answer:
        """In float32 on every machine: this is the model that was released."""
        if self.released:
            return self.released
        recipe = self.plan.recipe
        model = recipe.new_model(seed=0)
        write_weights(model, load_arrays(weights))
        return log_probabilities(Predictor(model, recipe.model, choose_device(self.plan.settings.device)))


def prepare_target(
    settings: Settings, strategy: AnyStrategy | None, audited: bool, problems: list[str]
) -> Target:
    """Raises one InputError with `problems` and all that else is wrong."""
    plugins.refresh()
    instance = None if strategy is None else Instance.of(strategy)
    dataset, sides, problems = None, None, [*problems, *device_problems(settings)]
    try:
        dataset, sides = _load(settings)
        settings = _fitted(settings, dataset, sides)
    except InputError as error:
        problems = [*problems, *error.problems]
    data = settings.data
    if not settings.released or (audited and settings.shadows.named):
        clients = len(dataset.client_names) if dataset and data.partition == "natural" else data.clients
        problems = [*problems, *federation_problems(settings, clients, instance)]
    if dataset is None:
        raise InputError(*problems)
    problems = [*problems, *split_problems(dataset, data), *_model_problems(settings, dataset, audited)]
    if problems:
        raise InputError(*problems)
    dataset, split = split_records(dataset, data, settings.seed)
    if settings.released:
        # Without a coin, a common record is likelier to be among the members, which would pass for a leak.
        single = has_no_copy(find_originals(dataset, np.arange(len(dataset))))
        split = replace(split, candidates=split.candidates[single[split.candidates]])
    plan = Plan(settings, dataset, split, instance)
    target = Target(
        settings,
        plan,
        toss_coins(split, data.member_fraction, settings.seed) if sides is None else sides & split.in_use,
    )
    members = int(target.member[split.candidates].sum())
    if not 0 < members < len(split.candidates):
        raise InputError(
            f"Of {len(split.candidates)} candidates, {members} are members, and an audit needs both kinds. "
            "Use more records, or a data.member_fraction nearer 0.5."
        )
    if settings.released:
        return _with_released_model(target)
    if problems := target.federation(Stages(Path())).source.problems():  # the coins may have emptied a client
        raise InputError(*problems)
    return target


def _load(settings: Settings) -> tuple[Dataset, np.ndarray | None]:
    if not settings.released:
        return load(settings.data), None
    from attacker.released.records import load_sides

    return load_sides(settings.released, settings.data)


def _fitted(settings: Settings, dataset: Dataset, sides: np.ndarray | None) -> Settings:
    """With what the data itself decides. Shadows are sized by the share of members, which is no secret."""
    data = settings.data.given_clients(dataset.clients is not None)
    if sides is not None:
        own = {"partition": "natural", "wrong_labels": None, "member_fraction": float(sides.mean())}
        data = data.model_copy(update=own)
    return settings.model_copy(update={"data": data})


def _model_problems(settings: Settings, dataset: Dataset, audited: bool) -> list[str]:
    trains = not settings.released or bool(settings.shadows.named)
    problems = recipe_problems(settings, dataset) if trains else []
    stages = STAGES.get(settings.model.name)
    if audited and settings.shadows.shapool and not stages and not problems:
        recipe = make_recipe(settings, dataset)
        problems = staging_problems(recipe.model, recipe.input_shape, recipe.classes)
        stages = None if problems else stage_count(recipe)
    return problems + (shadow_problems(settings, dataset, stages) if audited else [])


def _with_released_model(target: Target) -> Target:
    from attacker.released.model import open_model

    settings, released = target.settings, target.settings.released
    assert released is not None
    model = open_model(
        released, target.plan.recipe.model, target.plan.dataset, choose_device(settings.device)
    )
    content = (
        plugins.fingerprint(released.model) if released.kind == "function" else key(Path(released.model))
    )
    return replace(target, released=model, released_key=content)
