"""Trains many targets, each at one of the two shares, and counts how often the attack names the right one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from attacker.attacks.shares import favours_second_share
from attacker.attacks.signals import margins
from attacker.audit.config import dump_settings
from attacker.audit.folder import RunFolder
from attacker.audit.results import PropertyReport, PropertyResult
from attacker.audit.settings import Settings
from attacker.audit.statistics.means import share
from attacker.audit.target import prepare_target
from attacker.property.settings import PropertySettings
from attacker.property.shadows import SOURCES, shadows_at
from attacker.property.worlds import Worlds, divide
from attacker.shadows.outputs import Readout
from attacker.shadows.retrained import retrain
from attacker.shadows.source import Knowledge, Shadow
from attacker.views import ORIGINAL
from fl.errors import InputError
from fl.files import write_text
from fl.models.build import staging_problems
from fl.progress import Progress
from fl.seeds import stream
from fl.stages import Stages, key
from fl.training.recipe import Recipe
from fl.work import Work, total_cost, train_phases
from pool.settings import fit_problems
from pool.training import stage_count


def infer_property(
    settings: Settings, out: str | Path | None, progress: Progress
) -> tuple[PropertyReport, Path]:
    asked, sources = settings.property, settings.shadows.named
    target = prepare_target(settings, None, audited=False, problems=_problems(settings))
    assert asked is not None
    worlds = divide(target.plan, asked)
    _check_pools(settings, target.plan.recipe, worlds.shadows.size)
    subject = key("property", target.subject, asked.model_dump(exclude={"trials"}))
    folder = RunFolder.at(out, "property", subject)
    plan = replace(target.plan, split=replace(target.plan.split, candidates=worlds.probe))
    with folder.claim(subject):
        results = _run_trials(Knowledge(plan, Stages(folder.stages)), worlds, asked, sources, progress)
        report = PropertyReport.model_validate(
            asked.model_dump() | {"records": worlds.targets.size, "sources": results}
        )
        write_text(folder.config, dump_settings(target.settings))
        write_text(folder.property_report, report.model_dump_json(indent=1) + "\n")
    return report, folder.property_report


def _run_trials(
    knowledge: Knowledge, worlds: Worlds, asked: PropertySettings, sources: dict[str, Any], progress: Progress
) -> dict[str, PropertyResult]:
    plan, read = knowledge.plan, partial(Readout, knowledge, views=[ORIGINAL])
    truth = np.arange(asked.trials) % 2
    targets, answers = [], []
    for trial, side in enumerate(truth):
        seed = knowledge.seed("trial", trial)
        member = worlds.targets.draw(asked.shares[side], stream(seed))
        targets.append(retrain(knowledge, "federated", member, seed))
        answers.append(read(Shadow(targets[-1].path, member, trial)))
    works: dict[str, list[Work]] = {}
    readouts: dict[str, list[list[Readout]]] = {}  # by source, then by share
    for name, own in sources.items():
        sides = [shadows_at(knowledge, worlds.shadows, each, name, own) for each in asked.shares]
        works[name] = [work for side in sides for work in side.works[name]]
        readouts[name] = [list(map(read, side.shadows)) for side in sides]
    phases: list[tuple[str, Sequence[Work]]] = [("Training the targets", targets)]
    phases += [(f"Training {name} shadows", own) for name, own in works.items()]
    phases += [("Querying", [*answers, *(each for both in readouts.values() for each in chain(*both))])]
    if not all(work.path.exists() for _, phase in phases for work in phase):
        from fl.runtime import simulate

        simulate(plan, partial(train_phases, phases, progress=progress))

    def margins_of(models: list[Readout]) -> np.ndarray:
        return np.stack([margins(each.load()[:, 0], plan.dataset.labels[worlds.probe]) for each in models])

    results = {}
    for name, (first, second) in readouts.items():
        guesses = favours_second_share(
            margins_of(answers), margins_of(first), margins_of(second), worlds.probe_has_property
        )
        cost = total_cost([*works[name], *first, *second])
        results[name] = PropertyResult(accuracy=share(guesses == truth), shadows=len(first + second), **cost)
    return results


def _problems(settings: Settings) -> list[str]:
    problems, named = [], settings.shadows.named
    if settings.property is None:
        problems.append(
            "Name the property and its two shares, as in --set 'property={value: 3, shares: [0.05, 0.15]}'."
        )
    if settings.released:
        problems.append(
            "Property inference trains its own targets, so it cannot take `released`. Remove that."
        )
    if not named or set(named) - set(SOURCES):
        problems.append(f"Property inference needs shadows, and takes only these: {', '.join(SOURCES)}.")
    if settings.privacy.record and settings.shadows.shapool:
        problems.append("Pools cannot be trained with DP-SGD. With privacy.record, set shadows.shapool=null.")
    return problems


def _check_pools(settings: Settings, recipe: Recipe, records: int) -> None:
    if pools := settings.shadows.shapool:
        problems = staging_problems(recipe.model, recipe.input_shape, recipe.classes)
        if problems := problems or fit_problems(
            pools, stage_count(recipe), records, settings.training.batch_size
        ):
            raise InputError(*problems)
