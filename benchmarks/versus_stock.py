"""Stock Flower and fedprobe on the same records, model, batch size and epochs."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from attacker.attacks.signals import margins
from attacker.audit.config import dump_settings, load_settings
from attacker.audit.results import Estimate
from attacker.audit.statistics.area import auc_estimate
from attacker.audit.statistics.means import mean_of_estimates, share
from attacker.audit.statistics.roc import roc_curve
from attacker.audit.target import Target, prepare_target
from attacker.blackbox import BlackBox
from attacker.report.notation import percent, plural, with_interval
from attacker.views import ORIGINAL
from benchmarks.measure import SIM, Measured, markdown, measure, sets
from fl.settings import FederatedSettings
from fl.training.batches import DeviceData
from fl.training.hardware import choose_device


@dataclass(frozen=True)
class Trial:
    whole: Measured
    round_seconds: float
    images: int  # a round
    quality: tuple[Estimate | None, Estimate] | None  # held-out accuracy, and the loss attack's AUC


def main(
    preset: str = "cifar10",
    overrides: Annotated[list[str] | None, typer.Option("--set")] = None,
    actors: Annotated[list[int], typer.Option(help="Stock Flower runs once with each.")] = [1, 2],  # noqa: B006
    precision: Annotated[list[str], typer.Option(help="fedprobe runs once with each.")] = ["auto", "float32"],  # noqa: B006
    seeds: Annotated[int, typer.Option(min=1, help="Repeat it all, and give means.")] = 1,
    idle: Annotated[bool, typer.Option(help="Rounds with no training.")] = False,
) -> None:
    trials = defaultdict(list)
    for seed in range(seeds):
        settings = load_settings(preset, ["shadows={}", f"seed={seed}", *(overrides or [])])
        target = prepare_target(settings, None, audited=False, problems=[])
        with tempfile.TemporaryDirectory() as scratch:
            for name, whole, ends, weights in run_both(target, Path(scratch), actors, precision, idle):
                seconds = float(np.median(np.diff(ends)))  # the first round also warms up, so it is left out
                images = 0 if idle else int(target.member.sum()) * settings.federation.local_epochs
                trials[name].append(Trial(whole, seconds, images, None if idle else quality(target, weights)))
    print(markdown([{"run": name} | summary(own) for name, own in trials.items()]))


def run_both(
    target: Target, folder: Path, actors: list[int], precisions: list[str], idle: bool
) -> Iterator[tuple[str, Measured, list[float], Path]]:
    """Each run's name, its cost, the times at which its rounds ended, and its weights."""
    settings, dataset, member = target.settings, target.plan.dataset, target.member
    np.savez(
        folder / "members.npz",
        x=dataset.inputs[member],
        y=dataset.labels[member],
        client=target.plan.split.clients[member],
        classes=len(dataset.class_names),
    )
    (folder / "settings.json").write_text(
        settings.model_dump_json(include=set(FederatedSettings.model_fields))
    )
    (folder / "settings.yaml").write_text(dump_settings(settings))
    epochs = 0 if idle else settings.federation.local_epochs
    for count in actors:
        whole = measure("-m", "benchmarks.stock_flower", folder, count, epochs)
        ends = json.loads((folder / "stock.json").read_text())
        yield f"stock, {plural(count, 'actor')}", whole, ends, folder / "stock.safetensors"
    update = {"federation.client_update": "benchmarks/idle.py:Idle"} if idle else {}
    for kind in precisions:
        own = sets(update | {"training.precision": kind})
        whole = measure(SIM, "train", folder / "settings.yaml", *own, "--out", folder / kind)
        yield f"fedprobe, {kind}", whole, round_ends(folder / kind), folder / kind / "model.safetensors"


def summary(trials: list[Trial]) -> dict[str, Any]:
    cells = {
        "a round": f"{np.median([trial.round_seconds for trial in trials]):.2f} s",
        "images/s": round(np.median([trial.images / trial.round_seconds for trial in trials])),
        "whole command": sorted((trial.whole for trial in trials), key=lambda own: own.seconds)[
            len(trials) // 2
        ],
    }
    if qualities := [trial.quality for trial in trials if trial.quality]:
        accuracy, area = map(mean_of_estimates, zip(*qualities, strict=True))
        cells |= {"held-out accuracy": with_interval(accuracy, percent), "AUC of loss": with_interval(area)}
    return cells


def round_ends(run: Path) -> list[float]:
    lines = [line for line in (run / "run.log").read_text().splitlines() if ", training: " in line]
    return [datetime.fromisoformat(line[:23]).timestamp() for line in lines]


def quality(target: Target, weights: Path) -> tuple[Estimate | None, Estimate]:
    plan, records = target.plan, target.plan.split.candidates
    box = BlackBox(target.open(weights), DeviceData(plan.dataset, choose_device(plan.settings.device)))
    answers, labels, member = (
        box.query(records, [ORIGINAL])[:, 0],
        plan.dataset.labels[records],
        target.member[records],
    )
    return share((answers.argmax(1) == labels)[~member]), auc_estimate(
        roc_curve(margins(answers, labels), member)
    )


if __name__ == "__main__":
    typer.run(main)
