"""Many runs from one command. They lend each other every stage that they have in common."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from attacker import api
from attacker.audit.config import load_settings, parse_yaml, split_override, with_paths_from
from attacker.audit.folder import RunFolder
from attacker.audit.settings import Settings
from fl.errors import InputError
from fl.progress import Progress
from fl.stages import key

MOST_RUNS = 1000

Axis = dict[str, dict[str, Any]]  # by label, the overrides of each choice


def expand(source: str, overrides: Sequence[str], vary: Sequence[str]) -> dict[str, Settings]:
    """Each of `vary` is "key=[values]", or a YAML file that maps names to overrides."""
    return combinations(source, dict(map(split_override, overrides)), [_axis(text) for text in vary])


def combinations(source: str, common: dict[str, Any], axes: Sequence[Axis]) -> dict[str, Settings]:
    """The settings of each combination, under the name of its folder."""
    if (count := math.prod(map(len, axes))) > MOST_RUNS:
        raise InputError(f"This sweep has {count:,} runs, and the limit is {MOST_RUNS:,}. Vary less.")
    runs: dict[str, Settings] = {}
    problems: list[str] = []
    for choices in itertools.product(*(axis.items() for axis in axes)):
        label = ",".join(name for name, _ in choices)
        name = re.sub(r"[^\w.=,+-]+", "_", label).strip("._")
        if len(name) > 80 or not name or name.casefold() in map(str.casefold, runs):
            name = f"{name[:70]}-{key(label)[:6]}"
        try:
            runs[name] = load_settings(source, common | {k: v for _, own in choices for k, v in own.items()})
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return runs


def run_sweep(
    runs: dict[str, Settings], out: Path, progress: Progress, say: Callable[[str], None]
) -> list[Path]:
    """Checks every run before it trains the first."""
    problems: dict[str, str] = {}
    for name, settings in runs.items():
        try:
            found = RunFolder(out / name).problems(api.prepare(settings, out / name).target.subject)
        except InputError as error:
            found = list(error.problems)
        problems = dict.fromkeys(found, name) | problems
    if problems:
        raise InputError(*(f"{name}: {problem}" for problem, name in problems.items()))
    for number, (name, settings) in enumerate(runs.items(), 1):
        say(f"Run {number} of {len(runs)}: {name}")
        api.prepare(settings, out / name, progress=progress, lenders=sorted(out.glob("*/stages"))).audit()
    return [out / name for name in runs]


def _axis(text: str) -> Axis:
    if "=" not in text and Path(text).is_file():
        variants = parse_yaml(Path(text).read_bytes(), text)
        if not (
            variants
            and isinstance(variants, dict)
            and all(isinstance(own, dict) for own in variants.values())
        ):
            raise InputError(
                f"{text} must map names to overrides, such as `prox: {{federation.strategy: FedProx}}`."
            )
        return {str(name): with_paths_from(Path(text).parent, own) for name, own in variants.items()}
    name, values = split_override(text)
    if not isinstance(values, list) or not values:
        raise InputError(f"--vary {name} needs a YAML list, such as 'seed=[0, 1, 2]'.")
    return {f"{name.rpartition('.')[2]}={value}": {name: value} for value in values}
