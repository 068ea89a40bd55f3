"""Stock Flower and fedprobe on the same records, model, batch size and epochs."""

import json
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from attacker.attacks.signals import margins
from attacker.audit.config import dump_settings, load_settings
from attacker.audit.statistics.area import auc_estimate
from attacker.audit.statistics.means import share
from attacker.audit.statistics.roc import roc_curve
from attacker.audit.target import Target, prepare_target
from attacker.blackbox import BlackBox
from attacker.report.notation import percent, plural, with_interval
from attacker.views import ORIGINAL
from benchmarks.measure import SIM, Measured, markdown, measure, sets
from fl.settings import FederatedSettings
from fl.training.batches import DeviceData
from fl.training.hardware import choose_device


def main(
    preset: str = "cifar10",
    overrides: Annotated[list[str] | None, typer.Option("--set")] = None,
    actors: Annotated[list[int], typer.Option(help="Stock Flower runs once with each.")] = [1, 2],  # noqa: B006
    precision: Annotated[list[str], typer.Option(help="fedprobe runs once with each.")] = ["auto", "float32"],  # noqa: B006
    idle: Annotated[bool, typer.Option(help="Rounds with no training.")] = False,
) -> None:
    settings = load_settings(preset, ["shadows={}", *(overrides or [])])
    target, rows = prepare_target(settings, None, audited=False, problems=[]), []
    dataset, member = target.plan.dataset, target.member
    images = 0 if idle else int(member.sum()) * settings.federation.local_epochs

    def row(name: str, whole: Measured, ends: list[float], weights: Path) -> None:
        seconds = float(np.median(np.diff(ends)))  # the first round also warms up, so it is left out
        own = {
            "run": name,
            "a round": f"{seconds:.2f} s",
            "images/s": round(images / seconds),
            "whole command": whole,
        }
        rows.append(own | ({} if idle else quality(target, weights)))

    with tempfile.TemporaryDirectory() as scratch:
        folder, clients = Path(scratch), target.plan.split.clients[member]
        np.savez(
            folder / "members.npz",
            x=dataset.inputs[member],
            y=dataset.labels[member],
            client=clients,
            classes=len(dataset.class_names),
        )
        (folder / "settings.json").write_text(
            settings.model_dump_json(include=set(FederatedSettings.model_fields))
        )
        (folder / "settings.yaml").write_text(dump_settings(settings))
        for count in actors:
            whole = measure(
                "-m",
                "benchmarks.stock_flower",
                folder,
                count,
                0 if idle else settings.federation.local_epochs,
            )
            row(
                f"stock, {plural(count, 'actor')}",
                whole,
                json.loads((folder / "stock.json").read_text()),
                folder / "stock.safetensors",
            )
        for kind in precision:
            own = {"training.precision": kind} | (
                {"federation.client_update": "benchmarks/idle.py:Idle"} if idle else {}
            )
            whole = measure(SIM, "train", folder / "settings.yaml", *sets(own), "--out", folder / kind)
            row(f"fedprobe, {kind}", whole, round_ends(folder / kind), folder / kind / "model.safetensors")
    print(markdown(rows))


def round_ends(run: Path) -> list[float]:
    lines = [line for line in (run / "run.log").read_text().splitlines() if ", training: " in line]
    return [datetime.fromisoformat(line[:23]).timestamp() for line in lines]


def quality(target: Target, weights: Path) -> dict[str, Any]:
    plan, records = target.plan, target.plan.split.candidates
    box = BlackBox(target.open(weights), DeviceData(plan.dataset, choose_device(plan.settings.device)))
    answers, labels, member = (
        box.query(records, [ORIGINAL])[:, 0],
        plan.dataset.labels[records],
        target.member[records],
    )
    return {
        "held-out accuracy": with_interval(share((answers.argmax(1) == labels)[~member]), percent),
        "AUC of loss": with_interval(auc_estimate(roc_curve(margins(answers, labels), member))),
    }


if __name__ == "__main__":
    typer.run(main)
