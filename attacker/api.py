"""fedprobe from Python. Bad input raises `InputError` before any training; a failed run raises `RunError`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attacker.audit.config import load_settings
from attacker.audit.folder import RunFolder
from attacker.audit.results import Report
from attacker.audit.settings import Settings
from fl.errors import InputError, RunError
from fl.progress import Progress

if TYPE_CHECKING:
    from attacker.experiment import Experiment
    from fl.strategies import AnyStrategy

__all__ = [
    "InputError",
    "Progress",
    "Report",
    "RunError",
    "Settings",
    "attack",
    "load_settings",
    "run",
    "score",
    "train",
]

SILENT = Progress()


def run(
    settings: Settings,
    out: str | Path | None = None,
    *,
    strategy: "AnyStrategy | None" = None,
    progress: Progress = SILENT,
) -> Report:
    """Trains the federation and audits it. A copy of `strategy` takes the place of federation.strategy."""
    return prepare(settings, out, strategy=strategy, progress=progress).audit()


def train(
    settings: Settings,
    out: str | Path | None = None,
    *,
    strategy: "AnyStrategy | None" = None,
    progress: Progress = SILENT,
) -> Path:
    """Trains the federation alone, and returns its run folder."""
    experiment = prepare(settings, out, strategy=strategy, progress=progress, audited=False)
    experiment.train()
    return experiment.folder.path


def attack(
    run_dir: str | Path,
    overrides: Sequence[str] | Mapping[str, Any] = (),
    *,
    strategy: "AnyStrategy | None" = None,
    progress: Progress = SILENT,
) -> Report:
    """Audits a trained run. One that was given a `strategy` needs it again."""
    folder = RunFolder(Path(run_dir))
    if not folder.marks() or not folder.config.exists():
        raise InputError(f"{run_dir} is no run folder. Name one that `train` or `run` wrote.")
    settings = load_settings(folder.config, overrides)
    if not settings.released and not folder.model.exists():
        raise InputError(f"{run_dir} holds no trained model. Repeat the command that made it.")
    return run(settings, run_dir, strategy=strategy, progress=progress)


def score(
    logits: str | Path,
    settings: Settings | None = None,
    out: str | Path | None = None,
    *,
    progress: Progress = SILENT,
) -> Report:
    """Audits saved outputs, with no training and no Ray."""
    from attacker.saved import score_saved

    return score_saved(Path(logits), settings or Settings(), None if out is None else Path(out), progress)[0]


def prepare(
    settings: Settings,
    out: str | Path | None,
    *,
    strategy: "AnyStrategy | None" = None,
    progress: Progress = SILENT,
    audited: bool = True,
    name: str = "run",
    lenders: Sequence[Path] = (),
) -> "Experiment":
    """Checks everything and trains nothing. Without `out`, the folder is runs/NAME-KEY."""
    from attacker.audit.target import prepare_target
    from attacker.experiment import Experiment

    if settings.released and not audited:
        raise InputError("`released` names a model that is trained already. Audit it with `run`.")
    if strategy is not None:
        named = {"strategy": f"{type(strategy).__module__}:{type(strategy).__name__}", "strategy_options": {}}
        settings = settings.model_copy(update={"federation": settings.federation.model_copy(update=named)})
    target = prepare_target(
        settings, strategy, audited, [] if out is None else RunFolder(Path(out)).problems()
    )
    return Experiment(target, RunFolder.at(out, name, target.subject), progress, lenders)
