"""Whole commands, as a user runs them."""

import json
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from attacker.attacks.combined import Candidates
from attacker.attacks.table import ShadowTable
from attacker.audit.naming import ONLINE
from attacker.audit.scoring import Population, Scorer
from attacker.audit.settings import AttackSettings
from benchmarks.measure import SIM, measure, sets

Lines = Iterator[tuple[str, object]]


def answers(folder: Path) -> Lines:
    yield "--help", f"{measure(SIM, '--help').seconds:.2f} s"
    for mistake in ("federation.round=3", "federation.rounds=many"):
        yield f"--set {mistake}", f"{measure(SIM, 'run', 'demo', '--set', mistake, code=2).seconds:.2f} s"


def preset(folder: Path, name: str, overrides: list[str]) -> Lines:
    command = (SIM, "run", name, *(f"--set={each}" for each in overrides), "--out", folder / name)
    yield name, measure(*command, every=5)
    report = json.loads((folder / name / "report.json").read_text())
    headline = report["attacks"][report["headline"]]
    yield f"  {report['headline']}, AUC and TPR at 1% FPR", (headline["auc"], headline["tpr_at_fpr"]["0.01"])
    yield "  seconds", {stage: round(seconds, 1) for stage, seconds in report["seconds"].items()}
    for source, own in report["sources"].items():
        yield f"  {source}, images/s", round(own["training_images"] / report["seconds"][f"shadows/{source}"])
    yield "  queries/s", round(report["queries"] / report["seconds"]["queries"])
    judged = report["members"] + report["held_out"]
    yield "  the queries on 10,000 records, s", round(report["seconds"]["queries"] * 10_000 / judged, 2)
    yield "the same again", measure(*command)
    yield "with another attack setting", measure(*command, "--set", "attacks.rmia.temperature=1")


def score(folder: Path) -> Lines:
    for records, shadows, clients in ((5_000, 8, 10), (5_000, 8, 100), (5_000, 8, 1000), (50_000, 64, 10)):
        arrays, name = synthetic_logits(records, shadows, clients), f"{records}x{shadows}x{clients}"
        np.savez(folder / f"{name}.npz", **arrays)
        whole = measure(SIM, "score", folder / f"{name}.npz", "--out", folder / name, every=0.3)
        yield f"score, {records:,} records, {shadows} shadows, {clients} clients", whole
        yield "  LiRA and RMIA, online and offline", f"{attack_seconds(arrays):.2f} s"
    runs = [path for path in folder.iterdir() if (path / "report.json").exists()]
    yield f"compare, {len(runs)} runs", measure(SIM, "compare", *runs, "--out", folder / "comparison")


def many_rounds(folder: Path) -> Lines:
    own = {
        "data": {"clients": 100},
        "model": {"name": "mlp"},
        "federation": {"rounds": 200, "local_epochs": 1},
    }
    whole = measure(SIM, "train", "demo", *sets(own), "--out", folder / "many")
    yield "100 clients, 200 rounds, mlp", whole
    yield "  GB at each fifth", [round(float(max(part)), 2) for part in np.array_split(whole.memory, 5)]


def synthetic_logits(records: int, shadows: int, clients: int) -> dict[str, np.ndarray]:
    rng, total = np.random.default_rng(0), records + records // 5
    labels, coins = rng.integers(10, size=total), rng.random((1 + shadows // 2, records)) < 0.5
    member = np.vstack([coins, ~coins[1:]])
    logits = 2 * rng.standard_normal((total, 10), np.float32) + rng.standard_normal(
        (1 + shadows, total, 10), np.float32
    )
    logits[:, np.arange(total), labels] += 3 + np.pad(member, ((0, 0), (0, total - records)))
    arrays = {"member": member[0], "shadow_member": member[1:], "client": rng.integers(clients, size=records)}
    for prefix, rows in (("", slice(records)), ("population_", slice(records, None))):
        own = {"labels": labels[rows], "target_logits": logits[0, rows], "shadow_logits": logits[1:, rows]}
        arrays |= {prefix + key: values for key, values in own.items()}
    return arrays


def attack_seconds(arrays: dict[str, np.ndarray]) -> float:
    """From the signal table, as other tools' figures are."""
    scorer = Scorer(
        AttackSettings(), Candidates(arrays["labels"], arrays["client"]), arrays["target_logits"][:, None], 0
    )
    others = [arrays["population_target_logits"], *arrays["population_shadow_logits"]]
    tempered = np.stack([scorer.temper(logits, arrays["population_labels"]) for logits in others])
    scorer = replace(scorer, population=Population(tempered[0], tempered[1:]))
    member = arrays["shadow_member"]
    table = ShadowTable(
        scorer.tabulate(arrays["shadow_logits"][:, :, None], len(member)), member, np.arange(len(member))
    )
    started = time.perf_counter()
    for attack in set(ONLINE) - {"combined"}:
        scorer.score(f"{attack}/file", {"file": table})
    return time.perf_counter() - started


GROUPS = {"answers": answers, "score": score, "many-rounds": many_rounds}


def main(
    names: Annotated[list[str], typer.Argument(help=f"Of {', '.join(GROUPS)}; or any preset.")],
    overrides: Annotated[list[str] | None, typer.Option("--set", help="For the presets.")] = None,
) -> None:
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            for label, figure in (
                GROUPS[name](Path(scratch))
                if name in GROUPS
                else preset(Path(scratch), name, overrides or [])
            ):
                print(f"{label}: {figure}", flush=True)


if __name__ == "__main__":
    typer.run(main)
