"""From scores and the answer key to the figures of a report."""

from dataclasses import asdict

import numpy as np

from attacker.attacks.similar import cells_of
from attacker.audit.evidence import Evidence, Guarantee, SourceEvidence
from attacker.audit.results import (
    DELTA,
    FALSE_POSITIVE_RATES,
    TRUE_POSITIVE_RATE,
    AccountedEpsilon,
    Accuracy,
    BlindCheck,
    ClassResult,
    ClientResult,
    Estimate,
    ExposedRecord,
    Report,
    Result,
    RoundResult,
    SourceResult,
)
from attacker.audit.statistics import diagnostics
from attacker.audit.statistics.area import auc_estimate
from attacker.audit.statistics.balance import sides_differ
from attacker.audit.statistics.epsilon import epsilon_lower_bound
from attacker.audit.statistics.exposure import exposure_p_values
from attacker.audit.statistics.means import ERROR_RATE, share
from attacker.audit.statistics.rates import fpr_estimate, tpr_estimate
from attacker.audit.statistics.roc import Roc
from attacker.audit.statistics.sample import Sample, whole_sample
from fl.errors import RunError

LISTED_RECORDS = 10  # per client


def summarize(evidence: Evidence) -> Report:
    sample = whole_sample(evidence)
    _check(evidence, sample)
    scores = evidence.scores[evidence.headline]
    curves = {attack: sample.curve(values) for attack, values in evidence.scores.items()}
    attacks = {attack: _result(curve) for attack, curve in curves.items()}
    by_class = sample.split(evidence.labels, len(evidence.class_names))
    guesses, coins = evidence.coin_guesses or (scores[sample.rows], sample.member)
    return Report(
        title=evidence.title,
        headline=evidence.headline,
        epsilon_lower_bound=epsilon_lower_bound(guesses, coins, DELTA) if evidence.fair_coins else None,
        members=sample.members,
        held_out=sample.held_out,
        model=_accuracy(sample, evidence.correct),
        attacks=attacks,
        stronger_attacks=_stronger_attacks(curves, attacks[evidence.headline]),
        clients=_clients(evidence, sample),
        classes=tuple(
            ClassResult(
                name=name,
                members=part.members,
                held_out=part.held_out,
                result=_result(part.curve(scores)) if part.comparable else None,
            )
            for name, part in zip(evidence.class_names, by_class, strict=True)
            if len(part.rows)
        ),
        sources={name: _source(source, evidence, sample) for name, source in evidence.sources.items()},
        rounds=tuple(
            RoundResult(
                number=audit.number,
                attack=audit.attack,
                model=_accuracy(sample, audit.correct),
                result=_result(sample.curve(audit.scores)),
            )
            for audit in sorted(evidence.rounds, key=lambda audit: audit.number)
        ),
        guarantees=tuple(map(_accounted, evidence.guarantees)),
        weighted=sample.weights is not None,
        unmatched=0 if sample.weights is None else int((sample.weights == 0).sum()),
        confounded=_confounded(evidence, sample),
        blind_check=None if evidence.blind_scores is None else _blind(sample.curve(evidence.blind_scores)),
        notes=evidence.notes,
        seconds=evidence.seconds,
        queries=evidence.queries,
    )


def _check(evidence: Evidence, sample: Sample) -> None:
    if not sample.comparable:
        raise RunError(
            f"The audit has {sample.members} members and {sample.held_out} held-out records to judge, "
            "and needs some of both. Use more records or more candidates."
        )
    if broken := [attack for attack, scores in evidence.scores.items() if np.isnan(scores).any()]:
        raise RunError(f"These attacks gave scores that are not numbers: {', '.join(broken)}.")


def _result(curve: Roc) -> Result:
    return Result(
        auc=auc_estimate(curve),
        tpr_at_fpr={rate: tpr_estimate(curve, float(rate)) for rate in FALSE_POSITIVE_RATES},
        fpr_at_tpr={TRUE_POSITIVE_RATE: fpr_estimate(curve, float(TRUE_POSITIVE_RATE))},
    )


def _both_sides(
    member: Estimate | None, held_out: Estimate | None, weighted: Estimate | None = None
) -> Accuracy:
    return Accuracy(
        member_accuracy=member.value if member else None,
        held_out_accuracy=held_out.value if held_out else None,
        member=member,
        held_out=held_out,
        weighted_held_out=weighted,
    )


def _accuracy(sample: Sample, correct: np.ndarray) -> Accuracy:
    members, held_out = correct[sample.rows[sample.member]], correct[sample.rows[~sample.member]]
    weighted = None if sample.weights is None else share(held_out, sample.weights[~sample.member])
    return _both_sides(share(members), share(held_out), weighted)


def _stronger_attacks(curves: dict[str, Roc], headline: Result) -> tuple[str, ...]:
    """A weak headline must not reassure, so name the attacks that clearly find more, strongest first."""
    bar = max(headline.auc.high, 0.5) if headline.verdict == "leak" else max(headline.auc.value, 0.5)
    lows = {attack: auc_estimate(curve, ERROR_RATE / len(curves)).low for attack, curve in curves.items()}
    return tuple(attack for attack in sorted(lows, key=lambda attack: -lows[attack]) if lows[attack] > bar)


def _clients(evidence: Evidence, sample: Sample) -> tuple[ClientResult, ...]:
    split = sample.split(evidence.clients, len(evidence.client_names))
    parts = dict(zip(evidence.client_names, split, strict=True))
    scores = evidence.scores[evidence.headline]
    curves = {name: part.curve(scores) for name, part in parts.items() if part.comparable}
    p_values: dict[str, float] = {}
    if len(curves) > 1:
        p_values.update(zip(curves, exposure_p_values(list(curves.values())).tolist(), strict=True))
    return tuple(_client(evidence, name, part, p_values.get(name)) for name, part in parts.items())


def _client(evidence: Evidence, name: str, part: Sample, p_value: float | None) -> ClientResult:
    idle = name in evidence.idle_clients
    curves = (
        {attack: part.curve(scores) for attack, scores in evidence.scores.items()} if part.comparable else {}
    )
    attacks = {attack: _result(curve) for attack, curve in curves.items()}
    return ClientResult(
        id=name,
        members=part.members,
        held_out=part.held_out,
        attacks=attacks,
        stronger_attacks=_stronger_attacks(curves, attacks[evidence.headline]) if attacks else (),
        no_result="it never took part in a round" if idle else _why_no_result(part),
        idle=idle,
        model=_accuracy(part, evidence.correct) if len(part.rows) else None,
        exposed=p_value is not None and p_value < ERROR_RATE,
        exposure_p_value=p_value,
        most_exposed=_most_exposed(evidence, part) if part.comparable else (),
        note=evidence.client_notes.get(name),
    )


def _why_no_result(part: Sample) -> str | None:
    if not len(part.rows):
        return "none of its records was judged"
    if not part.members:
        return "none of its judged records is a member"
    if not part.held_out:
        return "none of its judged records was held out"
    return None if part.comparable else "its members and held-out records have no class in common"


def _most_exposed(evidence: Evidence, part: Sample) -> tuple[ExposedRecord, ...]:
    scores = evidence.scores[evidence.headline]
    members, held_out = part.rows[part.member], scores[part.rows[~part.member]]
    return tuple(
        ExposedRecord(
            record=int(evidence.records[row]),
            label=evidence.class_names[evidence.labels[row]],
            held_out_above=int((held_out >= scores[row]).sum()),
        )
        for row in members[np.argsort(-scores[members], kind="stable")[:LISTED_RECORDS]]
    )


def _source(source: SourceEvidence, evidence: Evidence, sample: Sample) -> SourceResult:
    margins, correct, member = (
        table[:, sample.rows] for table in (source.margins, source.correct, source.member.astype(bool))
    )
    target = evidence.margins[sample.rows]

    def accuracy(side: np.ndarray) -> Estimate | None:
        # Shadows err on the same hard records, so each record counts once, however many of them judged it.
        judged = side.sum(axis=0)
        return share((correct * side).sum(axis=0)[judged > 0] / judged[judged > 0])

    return SourceResult(
        shadows=len(member),
        model=_both_sides(accuracy(member), accuracy(~member)),
        consistency=diagnostics.consistency(margins[member], target[sample.member]),
        held_out_consistency=diagnostics.consistency(margins[~member], target[~sample.member]),
        diversity=diagnostics.diversity(source.entropy_by_count),
        randomness=diagnostics.randomness(member),
        training_images=source.training_images,
    )


def _accounted(guarantee: Guarantee) -> AccountedEpsilon:
    fields = asdict(guarantee)
    if guarantee.epsilon is not None and not np.isfinite(guarantee.epsilon):
        fields.update(epsilon=None, note=guarantee.note or "The noise is too weak for a finite bound.")
    return AccountedEpsilon(**fields)


def _confounded(evidence: Evidence, sample: Sample) -> bool:
    if evidence.fair_coins or sample.weights is not None:
        return False
    cells = cells_of(evidence.clients, evidence.labels)[sample.rows]
    return evidence.match_classes or sides_differ(cells, sample.member)  # the first: no cell has both sides


def _blind(curve: Roc) -> BlindCheck:
    auc = auc_estimate(curve)
    return BlindCheck(auc=auc, separates=auc.low > 0.5)
