"""Finished runs, read back and lined up for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from attacker.audit.results import Estimate, Report, Result
from attacker.audit.statistics.means import mean_of_estimates, mean_of_runs
from attacker.report import listing
from attacker.report.settings import flattened, shown_value
from fl.errors import InputError

_UNSET = object()


@dataclass(frozen=True)
class Run:
    number: int  # from 1; stands for the run where its name does not fit
    name: str
    report: Report
    settings: dict[str, Any]  # by dotted key; empty without a config.yaml
    attack: str  # the one that it is compared on

    @property
    def result(self) -> Result:
        return self.report.attacks[self.attack]

    @property
    def accuracy(self) -> Estimate | None:
        return self.report.model.held_out


@dataclass(frozen=True)
class SeedGroup:
    """Means over runs that differ only in their seed."""

    runs: list[Run]
    settings: list[str]  # KEY=VALUE, for those that set it apart from other runs
    accuracy: Estimate | None
    auc: Estimate
    tpr: Estimate | None

    @property
    def name(self) -> str:
        numbers = f"runs {', '.join(str(run.number) for run in self.runs)}"
        if len(self.settings) != 1:
            return numbers
        key, _, value = self.settings[0].partition("=")
        return f"{numbers} ({key.rpartition('.')[2]}={value})"


def read_runs(folders: Sequence[Path]) -> list[Run]:
    """Raises InputError, naming every folder that holds no finished run."""
    folders = list({folder.resolve(): folder for folder in folders}.values())
    if not folders:
        raise InputError("There is nothing to compare. Name the folders of finished runs.")
    contents, problems = [], list[str]()
    for folder in folders:
        try:
            contents.append((_read_report(folder), _read_settings(folder)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    common = _common_attack([report for report, _ in contents])
    return [
        Run(number, name, report, settings, common or report.headline)
        for number, (name, (report, settings)) in enumerate(zip(_names(folders), contents, strict=True), 1)
    ]


def _read_report(folder: Path) -> Report:
    path = folder / "report.json"
    try:
        return Report.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{folder} is not a finished run: its report.json cannot be read ({error.strerror}). "
            "Name a folder that `run`, `attack` or `score` has finished."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise InputError(f"{path} is not a report of format 1 ({cause}). Run that audit again.") from None


def _read_settings(folder: Path) -> dict[str, Any]:
    path = folder / "config.yaml"
    try:
        settings = yaml.safe_load(path.read_bytes()) if path.exists() else {}
    except (OSError, yaml.YAMLError):
        settings = None
    if not isinstance(settings, dict):
        raise InputError(f"{path} cannot be read as settings. Restore it, or delete it to compare without.")
    return flattened(settings)


def _names(folders: Sequence[Path]) -> list[str]:
    """Each folder's name, with as few of its parents as tell all the runs apart."""
    parts = [folder.resolve().parts for folder in folders]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(parts):
        depth += 1
    return [Path(*each[-depth:]).as_posix() for each in parts]


def _common_attack(reports: Sequence[Report]) -> str | None:
    common = [attack for attack in reports[0].attacks if all(attack in each.attacks for each in reports)]
    headlines = {report.headline for report in reports}
    return reports[0].headline if len(headlines) == 1 else listing.preferred(common)


def differing_settings(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For each setting that is not the same in all runs that have settings, every run's value."""
    known = [run.settings for run in runs if run.settings]
    keys = dict.fromkeys(key for settings in known for key in settings)
    return {
        key: [
            shown_value(key, run.settings[key])
            if key in run.settings
            else "unset"
            if run.settings
            else "unknown"
            for run in runs
        ]
        for key in keys
        if not any(other.startswith(f"{key}.") for other in keys)  # a section's own keys say more
        if any(settings.get(key, _UNSET) != known[0].get(key, _UNSET) for settings in known)
    }


def seed_groups(runs: Sequence[Run], quoted: str) -> list[SeedGroup]:
    """Only groups of two or more seeds, each counted once. A model trained elsewhere has no seed of ours."""
    groups: dict[tuple[str, str], dict[str, Run]] = {}
    for run in runs:
        if "seed" in run.settings and "federation" in run.report.seconds:
            rest = repr(sorted((key, repr(value)) for key, value in run.settings.items() if key != "seed"))
            groups.setdefault((rest, run.attack), {}).setdefault(str(run.settings["seed"]), run)
    differing = [key for key in differing_settings(runs) if key != "seed"]
    return [_group(list(group.values()), differing, quoted) for group in groups.values() if len(group) > 1]


def _group(runs: list[Run], differing: list[str], quoted: str) -> SeedGroup:
    own = runs[0].settings
    return SeedGroup(
        runs,
        settings=[f"{key}={shown_value(key, own[key])}" for key in differing if key in own],
        accuracy=mean_of_estimates([run.accuracy for run in runs]),
        auc=mean_of_runs([run.result.auc.value for run in runs]),
        tpr=mean_of_estimates([run.result.tpr_at_fpr.get(quoted) for run in runs]),
    )
