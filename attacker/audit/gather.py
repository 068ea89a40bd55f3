"""Queries the released model, scores the candidates, and only then opens the answer key."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from attacker.attacks.combined import Candidates
from attacker.attacks.res_mia import decay_curves
from attacker.attacks.table import ShadowTable
from attacker.audit import remarks
from attacker.audit.blind import blind_scores
from attacker.audit.campaign import Campaign
from attacker.audit.erosion import erosion_evidence
from attacker.audit.evidence import Evidence, RoundEvidence
from attacker.audit.guarantees import guarantees
from attacker.audit.naming import headline
from attacker.audit.scoring import Scorer, source_evidence
from attacker.blackbox import BlackBox
from attacker.shadows.outputs import Readout
from attacker.thumbnails import thumbnails
from attacker.views import ORIGINAL
from fl.data.split import has_no_copy
from fl.progress import Progress
from fl.seeds import derive, stream
from fl.work import total_cost


def gather_evidence(campaign: Campaign, progress: Progress, earlier: dict[str, float]) -> Evidence:
    """`earlier` holds the seconds of what came before and is no stage."""
    settings, target = campaign.settings, campaign.target
    dataset, split = target.plan.dataset, target.plan.split
    started = time.perf_counter()
    scorer = _query_target(campaign, progress)
    queried = time.perf_counter()
    with progress.stage("Running the attacks", None):
        tables = {
            name: _table(scorer, readouts, campaign.shadow_sets[name].online)
            for name, readouts in campaign.readouts.items()
        }
        scores = scorer.all_scores(tables)
        rounds = _rounds(campaign, scorer)
    chosen = headline(list(scores), settings.attacks.headline)

    facts = target.facts(campaign.folder)
    idle = np.array(facts["trainings"]) == 0 if facts else np.zeros(len(split.client_names), bool)
    rows = np.flatnonzero(~idle[split.clients[split.candidates]])
    records = split.candidates[rows]
    # Idle clients count here, as who sits out may depend on the coins. Copies do not: theirs is a group's ε.
    single = has_no_copy(split.originals)[split.candidates]
    costs = {name: _cost(campaign, name) for name in tables}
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
        erosion=None if scorer.decay is None else erosion_evidence(campaign, records, scorer.decay[rows]),
        rounds=tuple(replace(each, correct=each.correct[rows], scores=each.scores[rows]) for each in rounds),
        guarantees=guarantees(target.federation(campaign.stages), facts["trainings"]) if facts else (),
        notes=remarks.notes(settings, campaign.plan, facts, tables),
        client_notes=remarks.client_notes(settings),
        seconds=earlier | seconds,
        queries=campaign.black_box.queries + getattr(target.released, "trial_queries", 0),
        settings=settings.model_dump(mode="json"),
    )
    if not target.released:
        return evidence
    blind = blind_scores(dataset, records, evidence.member, evidence.clients, stream(settings.seed, "blind"))
    return replace(evidence, match_classes=True, blind_scores=blind)


def _query_target(campaign: Campaign, progress: Progress) -> Scorer:
    settings, plan, records = campaign.settings, campaign.plan, campaign.plan.split.candidates
    learned = campaign.views if settings.shadows.named else [ORIGINAL]
    views = list(dict.fromkeys((*learned, *campaign.erosions)))
    with progress.stage("Querying the released model", len(records)) as advance:
        answers = campaign.black_box.query(records, views, advance)
    eroded = [views.index(view) for view in (ORIGINAL, *campaign.erosions)]
    looks = thumbnails(campaign.data, records) if settings.shadows.named else None
    augmented = [index for index, view in enumerate(learned) if view.is_augmentation]
    return Scorer(
        settings.attacks,
        Candidates(plan.dataset.labels[records], plan.split.clients[records], looks),
        answers[:, : len(learned)],
        derive(settings.seed, "attacks"),
        trained_views=augmented if settings.training.augment else [0],
        decay=decay_curves(answers[:, eroded]) if campaign.erosions else None,
    )


def _table(scorer: Scorer, readouts: Sequence[Readout], online: bool = True) -> ShadowTable:
    candidates = readouts[0].knowledge.plan.split.candidates
    return ShadowTable(
        scorer.tabulate((readout.load() for readout in readouts), len(readouts)),
        np.stack([readout.shadow.member[candidates] for readout in readouts]),
        np.array([readout.shadow.group for readout in readouts]),
        online,
    )


def _rounds(campaign: Campaign, final: Scorer) -> list[RoundEvidence]:
    """One attack for all rounds, so that the curve shows the model changing and not the attack."""
    audits = []
    for number, readouts in campaign.round_readouts.items():
        weights: Path = campaign.target.federation(campaign.stages).snapshot(number)
        box = BlackBox(campaign.target.open(weights), campaign.data)
        scorer = Scorer(
            final.settings,
            final.candidates,
            box.query(campaign.plan.split.candidates, [ORIGINAL]),
            final.seed,
        )
        tables = {"federated": _table(scorer, readouts)} if readouts else {}
        attack = "rmia-online/federated" if readouts else "loss"
        audits.append(RoundEvidence(number, scorer.target.correct[0], attack, scorer.score(attack, tables)))
    return audits


def _cost(campaign: Campaign, source: str) -> dict[str, Any]:
    works = [work for phase in campaign.shadow_sets[source].works.values() for work in phase]
    return total_cost([*works, *campaign.readouts[source]])
