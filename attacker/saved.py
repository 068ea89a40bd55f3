"""The audit of saved outputs: the same attacks and report, with no training, no PyTorch and no Ray."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from attacker import __version__
from attacker.attacks.combined import Candidates
from attacker.attacks.table import ShadowTable
from attacker.audit.evidence import Evidence
from attacker.audit.folder import RunFolder
from attacker.audit.naming import attack_names, headline, headline_problems
from attacker.audit.remarks import shadow_notes
from attacker.audit.results import Report
from attacker.audit.saved_outputs import SavedOutputs, read_saved
from attacker.audit.scoring import Population, Scorer, source_evidence
from attacker.audit.settings import Settings
from attacker.publish import publish
from fl.errors import InputError
from fl.progress import Progress
from fl.seeds import derive
from fl.stages import key


def score_saved(path: Path, settings: Settings, out: Path | None, progress: Progress) -> tuple[Report, Path]:
    started = time.perf_counter()
    saved = read_saved(path)
    sources = {} if saved.shadow_member is None else {"file": bool(saved.shadow_member.any())}
    subject = key(path)
    folder = RunFolder.at(out, path.stem, subject)
    if problems := headline_problems(
        attack_names(sources, False), settings.attacks.headline
    ) + folder.problems(subject):
        raise InputError(*problems)
    with progress.stage("Running the attacks", None):
        scorer, tables = _tabulate(saved, settings)
        scores = scorer.all_scores(tables)
    evidence = Evidence(
        records=np.arange(len(saved.labels)),
        clients=saved.clients,
        labels=saved.labels,
        member=saved.member,
        correct=scorer.target.correct[0],
        margins=scorer.target.margins[0, :, 0],
        scores=scores,
        headline=headline(list(scores), settings.attacks.headline),
        client_names=saved.client_names,
        class_names=tuple(map(str, range(saved.classes))),
        fair_coins=False,  # a file cannot show how its members were chosen
        title=f"Saved outputs in {path.name}",
        sources={name: source_evidence(table, slice(None), None) for name, table in tables.items()},
        notes=tuple(shadow_notes(tables)),
        seconds={"attacks": time.perf_counter() - started},
        settings=settings.model_dump(mode="json", include={"seed", "attacks"}),
    )
    with folder.claim(subject):
        return publish(evidence, settings, folder, key(subject, settings, __version__), progress), folder.path


def _tabulate(saved: SavedOutputs, settings: Settings) -> tuple[Scorer, dict[str, ShadowTable]]:
    views = slice(settings.attacks.views)
    answers = saved.logits("target_logits")[:, views]
    trained_views = range(answers.shape[1] if settings.training.augment else 1)
    scorer = Scorer(
        settings.attacks,
        Candidates(saved.labels, saved.clients),
        answers,
        derive(settings.seed, "attacks"),
        list(trained_views),
    )
    member = saved.shadow_member
    if member is None:
        return scorer, {}
    if (labels := saved.population_labels) is not None:
        target = scorer.temper(saved.logits("population_target_logits")[:, 0], labels)
        shadows = [
            scorer.temper(logits[:, 0], labels) for logits in saved.each_model("population_shadow_logits")
        ]
        scorer = replace(scorer, population=Population(target, np.stack(shadows)))
    signals = scorer.tabulate((logits[:, views] for logits in saved.each_model("shadow_logits")), len(member))
    return scorer, {"file": ShadowTable(signals, member, _groups(member), online=bool(member.any()))}


def _groups(member: np.ndarray) -> np.ndarray:
    """Shadows with the same coins, or with opposite ones, are one group."""
    first: dict[bytes, int] = {}
    return np.array([first.setdefault((row ^ row[0]).tobytes(), index) for index, row in enumerate(member)])
