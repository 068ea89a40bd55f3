"""Each data format, model, strategy, defence and source of shadows, at one size and at ten times it."""

import logging
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from PIL import Image

from attacker import api
from attacker.audit.target import Target, prepare_target
from attacker.blackbox import BlackBox, log_probabilities
from attacker.views import ORIGINAL
from benchmarks.measure import markdown
from fl.clock import SharedClock
from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.link import Link
from fl.runtime import simulate
from fl.stages import Stages
from fl.strategies import BUILT_IN
from fl.training.hardware import choose_device
from fl.training.trainer import Trainer

Times = dict[str, float]


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def write_data(folder: Path, scale: int) -> None:
    rng, count = np.random.default_rng(0), 10_000 * scale
    images, labels = rng.integers(256, size=(count, 32, 32, 3), dtype=np.uint8), rng.integers(10, size=count)
    np.savez(folder / "images.npz", x=images, y=labels)
    for index in range(count // 10):
        (folder / f"folder/{labels[index]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[index]).save(folder / f"folder/{labels[index]}/{index}.png")
    table = pd.DataFrame(rng.normal(size=(count, 20)).round(4)).add_prefix("x").assign(label=labels)
    table.to_csv(folder / "table.csv", index=False)
    table.to_parquet(folder / "table.parquet")


def reading(folder: Path) -> Times:
    sizes = {"images.npz": "10,000", "folder": "1,000", "table.csv": "10,000", "table.parquet": "10,000"}
    return {
        f"read {name}, {size} records": timed(partial(load, DataSettings(source=str(folder / name))))
        for name, size in sizes.items()
    }


def target_of(overrides: dict[str, Any]) -> Target:
    return prepare_target(api.load_settings(None, overrides), None, audited=False, problems=[])


def models(folder: Path) -> None:
    """These are linear in the records by construction, so they run at one size."""
    cases = {name: {"model.name": name} for name in ("resnet18", "vgg16", "wrn28-10", "mlp")}
    for name, own in (cases | {"resnet18, DP-SGD": {"privacy.record": {}}}).items():
        plan, rng = (
            target_of(own | {"data": {"source": str(folder / "images.npz")}}).plan,
            np.random.default_rng(0),
        )
        trainer = Trainer(plan.dataset, plan.recipe, choose_device("auto"))
        records = np.arange(4096 if trainer.device.type == "cuda" else 64)
        train = partial(
            trainer.fit, records, 1, trainer.new_optimizer(trainer.model, 0.01), rng, None, len(records)
        )
        query = partial(
            BlackBox(log_probabilities(trainer.predictor(trainer.model)), trainer.data).query,
            records,
            [ORIGINAL],
        )
        trained, queried = (len(records) / min(timed(work), timed(work)) for work in (train, query))
        print(f"{name}: trains {trained:,.0f} and answers {queried:,.0f} images/s on one thread", flush=True)


def federations(folder: Path, scale: int) -> Times:
    """The same 200 records a client, so ten times the size is ten times the clients."""
    data = {"source": str(folder / "table.parquet"), "limit": 2_000 * scale, "clients": 10 * scale}
    common = {
        "data": data,
        "model": {"name": "mlp", "width": 64},
        "federation": {"rounds": 1, "local_epochs": 1},
    }
    cases = {name: {"federation.strategy": name} for name in BUILT_IN} | {
        "central DP": {"privacy.client": {}}
    }
    targets = {name: target_of(common | own) for name, own in cases.items()}

    def rounds(link: Link) -> Times:
        def one(name: str, target: Target) -> float:
            return timed(
                lambda: target.work(Stages(folder / name)).train(link, SharedClock(), lambda _: None)
            )

        one("warm-up", targets["FedAvg"])
        return {f"a round of {name}, 10 clients": one(name, target) for name, target in targets.items()}

    times = simulate(targets["FedAvg"].plan, rounds)
    shadows = {name: {} for name in ("federated", "shapool", "central", "masked", "distilled")}
    settings = api.load_settings(None, common | {"shadows": shadows, "data.candidates": 1_500 * scale})
    seconds = api.run(settings, folder / "run").seconds
    return times | {
        f"{stage}, 2,000 records": seconds[stage] for stage in seconds if "/" in stage or stage == "attacks"
    }


def main() -> None:
    torch.set_num_threads(1)
    found = defaultdict(list)
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, FEDPROBE_CACHE=scratch):
            write_data(Path(scratch), scale)
            if scale == 1:
                models(Path(scratch))
            for name, seconds in (reading(Path(scratch)) | federations(Path(scratch), scale)).items():
                found[name].append(f"{seconds:.2f} s")
    print(
        markdown(
            [{"work": name, "that size": usual, "ten times": large} for name, (usual, large) in found.items()]
        )
    )


if __name__ == "__main__":
    logging.getLogger("flwr").setLevel(logging.ERROR)
    main()
