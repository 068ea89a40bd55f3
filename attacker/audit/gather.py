"""Queries the released model, scores the candidates, and only then opens the answer key."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from attacker.attacks.combined import Candidates
from attacker.attacks.res_mia import decay_curves
from attacker.attacks.table import ShadowTable
from attacker.audit import remarks
from attacker.audit.erosion import erosion_evidence
from attacker.audit.evidence import Evidence, RoundEvidence
from attacker.audit.guarantees import guarantees
from attacker.audit.naming import headline
from attacker.audit.scoring import Scorer, source_evidence
from attacker.blackbox import BlackBox
from attacker.released.balance import blind_scores, class_weights
from attacker.shadows.outputs import Readout, total_cost
from attacker.thumbnails import thumbnails
from attacker.views import ORIGINAL
from fl.data.split import has_no_copy
from fl.seeds import derive, stream

if TYPE_CHECKING:
    from attacker.audit.experiment import Experiment


def gather_evidence(experiment: "Experiment") -> Evidence:
    settings, target = experiment.settings, experiment.target
    dataset, split = target.plan.dataset, target.plan.split
    started = time.perf_counter()
    scorer = _query_target(experiment)
    queried = time.perf_counter()
    with experiment.progress.stage("Running the attacks", None):
        tables = {
            name: _table(scorer, readouts, experiment.shadow_sets[name].online)
            for name, readouts in experiment.readouts.items()
        }
        scores = scorer.all_scores(tables)
        rounds = _rounds(experiment, scorer)
    chosen = headline(list(scores), settings.attacks.headline)

    facts = target.facts(experiment.folder)
    idle = np.array(facts["trainings"]) == 0 if facts else np.zeros(len(split.client_names), bool)
    rows = np.flatnonzero(~idle[split.clients[split.candidates]])
    records = split.candidates[rows]
    # Idle clients count here, as who sits out may depend on the coins. Copies do not: theirs is a group's ε.
    single = has_no_copy(split.originals)[split.candidates]
    costs = {name: _cost(experiment, name) for name in tables}
    seconds = {"federation": facts["seconds"]} if facts else {}
    seconds |= {f"shadows/{name}": cost["seconds"] for name, cost in costs.items()}
    seconds |= {"queries": queried - started, "attacks": time.perf_counter() - queried}
    evidence = Evidence(
        records=records,
        clients=split.clients[records],
        labels=dataset.labels[records],
        member=target.member[records],
        correct=scorer.target.correct[0, rows],
        margins=scorer.target.margins[0, rows, 0],
        scores={name: values[rows] for name, values in scores.items()},
        headline=chosen,
        client_names=split.client_names,
        class_names=dataset.class_names,
        fair_coins=not target.released and settings.data.member_fraction == 0.5,
        coin_guesses=(scores[chosen][single], target.member[split.candidates[single]]),
        title=remarks.title(settings, len(split.client_names)),
        idle_clients=tuple(np.array(split.client_names, object)[idle]),
        record_names=dataset.record_names and tuple(dataset.record_names[record] for record in records),
        images=dataset.inputs if settings.report.images else None,
        sources={
            name: source_evidence(table, rows, costs[name]["training_images"])
            for name, table in tables.items()
        },
        erosion=None if scorer.decay is None else erosion_evidence(experiment, records, scorer.decay[rows]),
        rounds=tuple(replace(each, correct=each.correct[rows], scores=each.scores[rows]) for each in rounds),
        guarantees=guarantees(target.federation(experiment.stages), facts["trainings"]) if facts else (),
        notes=remarks.notes(settings, experiment.plan, facts, tables),
        client_notes=remarks.client_notes(settings),
        seconds=experiment.seconds | seconds,
        queries=experiment.black_box.queries + getattr(target.released, "trial_queries", 0),
        settings=settings.model_dump(mode="json"),
    )
    if not target.released:
        return evidence
    weights = class_weights(evidence.labels, evidence.clients, evidence.member)
    blind = blind_scores(
        dataset, records, evidence.member, evidence.clients, weights, stream(settings.seed, "blind")
    )
    return replace(evidence, weights=weights, blind_scores=blind)


def _query_target(experiment: "Experiment") -> Scorer:
    settings, plan, records = experiment.settings, experiment.plan, experiment.plan.split.candidates
    learned = experiment.views if settings.shadows.named else [ORIGINAL]
    views = list(dict.fromkeys((*learned, *experiment.erosions)))
    with experiment.progress.stage("Querying the released model", len(records)) as advance:
        answers = experiment.black_box.query(records, views, advance)
    eroded = [views.index(view) for view in (ORIGINAL, *experiment.erosions)]
    looks = thumbnails(experiment.data, records) if settings.shadows.named else None
    augmented = [index for index, view in enumerate(learned) if view.is_augmentation]
    return Scorer(
        settings.attacks,
        Candidates(plan.dataset.labels[records], plan.split.clients[records], looks),
        answers[:, : len(learned)],
        derive(settings.seed, "attacks"),
        trained_views=augmented if settings.training.augment else [0],
        decay=decay_curves(answers[:, eroded]) if experiment.erosions else None,
    )


def _table(scorer: Scorer, readouts: Sequence[Readout], online: bool = True) -> ShadowTable:
    candidates = readouts[0].knowledge.plan.split.candidates
    return ShadowTable(
        scorer.tabulate((readout.load() for readout in readouts), len(readouts)),
        np.stack([readout.shadow.member[candidates] for readout in readouts]),
        np.array([readout.shadow.group for readout in readouts]),
        online,
    )


def _rounds(experiment: "Experiment", final: Scorer) -> list[RoundEvidence]:
    """One attack for all rounds, so that the curve shows the model changing and not the attack."""
    audits = []
    for number, readouts in experiment.round_readouts.items():
        weights: Path = experiment.target.federation(experiment.stages).snapshot(number)
        box = BlackBox(experiment.target.open(weights), experiment.data)
        scorer = Scorer(
            final.settings,
            final.candidates,
            box.query(experiment.plan.split.candidates, [ORIGINAL]),
            final.seed,
        )
        tables = {"federated": _table(scorer, readouts)} if readouts else {}
        attack = "rmia-online/federated" if readouts else "loss"
        audits.append(RoundEvidence(number, scorer.target.correct[0], attack, scorer.score(attack, tables)))
    return audits


def _cost(experiment: "Experiment", source: str) -> dict[str, Any]:
    works = [work for phase in experiment.shadow_sets[source].works.values() for work in phase]
    return total_cost([*works, *experiment.readouts[source]])
