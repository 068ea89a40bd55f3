"""What a report says in words. The first sentence of a finding is the one to read if only one is."""

from collections.abc import Mapping, Sequence
from typing import Any

from attacker.audit.results import (
    DELTA,
    FALSE_POSITIVE_RATES,
    TRUE_POSITIVE_RATE,
    AccountedEpsilon,
    ClientResult,
    Estimate,
    Report,
    Result,
    records_needed,
)
from attacker.report.notation import count, decimal, lower_bound, percent, plural, rate

LIMITS = (
    "An attack shows only a lower bound on leakage: a better attack may find more, and a server, "
    "which sees each client's update, can learn more than an outsider."
)
_NAMED_AT_MOST = 5


def finding(report: Report) -> list[str]:
    exposed = [client.id for client in report.exposed_clients]
    sentences = _leakage(report, report.headline, "records")
    if exposed and not _leaks(report.result) and not report.stronger_attacks:
        sentences[0] = "The attack found no leak over all clients together, but it did for some."
    tested = sum(client.exposure_p_value is not None for client in report.clients)
    if exposed:
        subject = f"Client {exposed[0]} is" if len(exposed) == 1 else f"Clients {listed(exposed)} are"
        sentences.append(
            f"{subject} more exposed than the rest, even allowing for luck among {tested:,} clients."
        )
    elif tested:
        sentences.append("No client stands out from the rest by more than chance would give.")
    return _with_doubts(report, sentences)


def client_finding(report: Report, client: ClientResult) -> list[str]:
    """Says nothing of any other client."""
    if not client.attacks:
        return [f"There is no result for this client: {client.no_result}."]
    sentences = _with_doubts(report, _leakage(client, report.headline, "of this client's records"))
    if client.exposed:
        sentences.append("This client is more exposed than the others, by more than chance would give.")
    return sentences


def headline_choice(settings: Mapping[str, Any]) -> str:
    if settings.get("attacks", {}).get("headline"):
        return (
            "The headline attack, in bold, was named in the settings. "
            "Its figures hold only if that was done before any result was seen."
        )
    return "The headline attack, in bold, was chosen before the answer key was opened."


def _leaks(result: Result) -> bool:
    return result.verdict in ("leak", "leak-in-tail")


def _leakage(subject: Report | ClientResult, headline: str, records: str) -> list[str]:
    result = subject.attacks[headline]
    sentences = [_lead(result, records), *_power(headline, result)]
    if subject.stronger_attacks:
        best = subject.stronger_attacks[0]
        sentences.append(
            f"That attack understates the leak: {best} reaches AUC {_auc(subject.attacks[best].auc)}."
        )
        if not _leaks(result):
            sentences[0] = "The headline attack found no leak, but another attack did."
    elif result.verdict == "undetected":
        sentences.append("That does not rule out a leak.")
    elif result.verdict == "reversed":
        sentences.append("Unless that is bad luck, the attack misreads this model; it is no sign of privacy.")
    return sentences


def _with_doubts(report: Report, sentences: list[str]) -> list[str]:
    if not doubts(report):
        return sentences
    lead, *details = sentences
    return [*doubts(report), f"At face value, {lead[0].lower()}{lead[1:]}", *details]


def doubts(report: Report) -> list[str]:
    consequence = "so these figures may show a difference in the data rather than a leak."
    if report.blind_check and report.blind_check.separates:
        return [
            f"A check that never saw the model can tell members from held-out records, {consequence}",
            f"That check reaches AUC {_auc(report.blind_check.auc)}.",
            "Draw the held-out records from the same source as the members, and audit again.",
        ]
    if report.confounded:
        return [f"Members and held-out records differ in their mix of clients or classes, {consequence}"]
    return []


def _lead(result: Result, records: str) -> str:
    return {
        "leak": f"An outsider can tell, better than chance, which {records} the model was trained on.",
        "leak-in-tail": f"An outsider can pick out a few {records} that the model was trained on.",
        "reversed": f"The attack's guesses at which {records} were trained on are worse than chance.",
        "undetected": f"The attack could not tell which {records} the model was trained on.",
    }[result.verdict]


def _power(attack: str, result: Result) -> list[str]:
    quoted = result.telling_rate if result.verdict == "leak-in-tail" else result.quoted_rate
    area = f"{_auc(result.auc)}, where guessing gives 0.5."
    if quoted and (found := result.tpr_at_fpr[quoted]):
        return [
            f"The {attack} attack finds {percent(found.value)} of the members (95% interval "
            f"{percent(found.low)} to {percent(found.high)}) while wrongly flagging at most {rate(quoted)} "
            "of the held-out records.",
            f"Its AUC is {area}",
        ]
    return [f"The {attack} attack has AUC {area}"]


def _auc(auc: Estimate) -> str:
    return f"{decimal(auc.value)} ({decimal(auc.low)} to {decimal(auc.high)})"


def listed(names: Sequence[str]) -> str:
    if len(names) > _NAMED_AT_MOST:
        names = [*names[: _NAMED_AT_MOST - 1], f"{len(names) - _NAMED_AT_MOST + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def unresolved(results: Sequence[Result], weighted: bool, only: str | None = None) -> str:
    """Why rates are missing from these results, or just the TPR at the FPR `only`; empty if none is."""
    needs = [
        f"TPR at {rate(key)} FPR needs {count(records_needed(float(key)))} held-out records"
        for key in ([only] if only else FALSE_POSITIVE_RATES)
        if any(key in result.tpr_at_fpr and result.tpr_at_fpr[key] is None for result in results)
    ]
    if not only and any(None in result.fpr_at_tpr.values() for result in results):
        members = records_needed(1 - float(TRUE_POSITIVE_RATE))
        needs.append(f"FPR at {rate(TRUE_POSITIVE_RATE)} TPR needs {members} members")
    if not needs:
        return ""
    weighting = " Unequal weights make records count for less." if weighted else ""
    return f"A rate is left out where there are too few records to resolve it: {'; '.join(needs)}.{weighting}"


def without_result(report: Report) -> list[str]:
    """One sentence for each reason why clients have no result."""
    by_reason: dict[str, list[str]] = {}
    for client in report.clients:
        if client.no_result:
            by_reason.setdefault(client.no_result, []).append(client.id)
    return [
        f"No result for client {names[0]}: {reason}."
        if len(names) == 1
        else f"No result for clients {listed(names)}; for each, {reason}."
        for reason, names in by_reason.items()
    ]


def accounted(guarantee: AccountedEpsilon) -> str:
    if guarantee.epsilon is None:
        return f"no bound per {guarantee.unit}"
    return f"ε ≤ {guarantee.epsilon:,.2f} per {guarantee.unit} at δ = {guarantee.delta:g}"


def epsilon(report: Report) -> list[str]:
    bound = report.epsilon_lower_bound
    if bound is None:
        sentences = ["The audit gives no bound on ε, because fair coins did not choose the members."]
    elif bound == 0:
        sentences = [
            f"The audit proves no ε above 0 per record at δ = {DELTA:g}; the true ε may be far more."
        ]
    else:
        sentences = [
            f"The audit shows ε ≥ {lower_bound(bound)} per record at δ = {DELTA:g} (95% confidence)."
        ]
    for guarantee in report.guarantees:
        sentences.append(
            f"The accountant gives {accounted(guarantee)}, over all rounds. {guarantee.note}".strip()
        )
        comparable = guarantee.unit == "record" and guarantee.delta <= DELTA
        if comparable and bound and guarantee.epsilon is not None and bound > guarantee.epsilon:
            sentences.append("The audit contradicts that guarantee: check the defence.")
    return sentences


def remarks(report: Report) -> list[str]:
    """Notes on how the audit was made, for the main report."""
    sentences = []
    if report.blind_check and not report.blind_check.separates:
        sentences.append(
            "A check that never saw the model could not tell members from held-out records: "
            f"AUC {_auc(report.blind_check.auc)}."
        )
    if report.weighted:
        sentences.append("Held-out records are weighted to the members' mix of clients and classes.")
    if report.unmatched:
        sentences.append(
            f"The attacks' figures leave out {plural(report.unmatched, 'record')} whose client has that "
            "class on one side only."
        )
    return [*sentences, *report.notes]
