"""Trains many targets, each at one of the two shares, and counts how often the attack names the right one."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from attacker.attacks.shares import second_share_log_odds
from attacker.attacks.signals import margins
from attacker.audit.config import dump_settings
from attacker.audit.folder import RunFolder
from attacker.audit.results import PropertyReport, PropertyResult
from attacker.audit.settings import Settings
from attacker.audit.statistics.means import share
from attacker.audit.target import prepare_target
from attacker.property.shadows import SOURCES, shadows_at
from attacker.property.worlds import divide
from attacker.shadows.outputs import Readout, total_cost, train_phases
from attacker.shadows.retrained import retrain
from attacker.shadows.source import Knowledge, Shadow, Work
from attacker.views import ORIGINAL
from fl.errors import InputError
from fl.files import write_text
from fl.models.build import staging_problems
from fl.progress import Progress
from fl.seeds import derive, stream
from fl.stages import Stages, key
from fl.training.recipe import Recipe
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
        knowledge = Knowledge(plan, Stages(folder.stages))
        read = partial(Readout, knowledge, views=[ORIGINAL])
        truth = np.arange(asked.trials) % 2
        seeds = [derive(settings.seed, "trial", trial) for trial in range(asked.trials)]
        members = [
            worlds.targets.draw(asked.shares[side], stream(seed))
            for side, seed in zip(truth, seeds, strict=True)
        ]
        targets = [
            retrain(knowledge, "federated", member, seed) for member, seed in zip(members, seeds, strict=True)
        ]
        answers = [read(Shadow(work.path, member, 0)) for work, member in zip(targets, members, strict=True)]
        sets = {
            name: [shadows_at(knowledge, worlds.shadows, t, name, own) for t in asked.shares]
            for name, own in sources.items()
        }
        works = {name: [work for side in sides for work in side.works[name]] for name, sides in sets.items()}
        readouts = {name: [list(map(read, side.shadows)) for side in sides] for name, sides in sets.items()}
        phases: dict[str, list[Work]] = {"Training the targets": [*targets]}
        phases |= {f"Training {name} shadows": own for name, own in works.items()}
        phases["Querying"] = [
            *answers,
            *(each for sides in readouts.values() for side in sides for each in side),
        ]
        if not all(work.path.exists() for phase in phases.values() for work in phase):
            from fl.runtime import simulate

            simulate(plan, lambda link: train_phases(phases.items(), link, progress))

        def margins_of(models: list[Readout]) -> np.ndarray:
            return np.stack(
                [margins(each.load()[:, 0], plan.dataset.labels[worlds.probe]) for each in models]
            )

        results = {}
        for name, (first, second) in readouts.items():
            right = (
                second_share_log_odds(margins_of(answers), margins_of(first), margins_of(second)) > 0
            ) == truth
            cost = total_cost([*works[name], *first, *second])
            results[name] = PropertyResult(accuracy=share(right), shadows=len(first) + len(second), **cost)
        report = PropertyReport.model_validate(
            asked.model_dump() | {"records": worlds.targets.size, "sources": results}
        )
        write_text(folder.config, dump_settings(settings))
        write_text(folder.property_report, report.model_dump_json(indent=1) + "\n")
    return report, folder.property_report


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
