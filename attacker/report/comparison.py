"""What a comparison of runs shows, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from attacker.audit.results import ClientResult
from attacker.report import listing, wording
from attacker.report.notation import with_interval
from attacker.report.runs import Run, SeedGroup, differing_settings, seed_groups

SHOWN_CLIENTS = 20


@dataclass(frozen=True)
class Comparison:
    runs: Sequence[Run]
    finding: list[str]
    quoted_rate: str
    groups: list[SeedGroup]
    settings: dict[str, list[str]]
    clients: dict[str, list[ClientResult | None]]  # by name, one for each run; None where it has no result
    client_count: int

    @property
    def headlines_differ(self) -> bool:
        return _headlines_differ(self.runs)


def line_up(runs: Sequence[Run]) -> Comparison:
    quoted = listing.common_rate([run.result for run in runs])
    groups = seed_groups(runs, quoted)
    clients: dict[str, list[ClientResult | None]] = {}
    worst: dict[str, float] = {}
    for index, run in enumerate(runs):
        for client in run.report.clients:
            if result := client.attacks.get(run.attack):
                clients.setdefault(client.id, [None] * len(runs))[index] = client
                worst[client.id] = max(worst.get(client.id, 0), result.auc.low)
    shown = sorted(clients, key=lambda name: -worst[name]) if len(clients) > SHOWN_CLIENTS else list(clients)
    return Comparison(
        runs=runs,
        finding=[*_ranking(runs, groups), *_cautions(runs)],
        quoted_rate=quoted,
        groups=groups,
        settings=differing_settings(runs),
        clients={name: clients[name] for name in shown[:SHOWN_CLIENTS]},
        client_count=len(clients),
    )


def _headlines_differ(runs: Sequence[Run]) -> bool:
    return len({run.report.headline for run in runs}) > 1


def _ranking(runs: Sequence[Run], groups: Sequence[SeedGroup]) -> list[str]:
    if len(runs) == 1:
        return wording.finding(runs[0].report)
    if len({run.attack for run in runs}) > 1:
        return ["These runs have no attack in common, so their leakage cannot be ranked."]
    # A group speaks through its mean: its luckiest and unluckiest seeds say nothing of its settings.
    grouped = {run.number for group in groups for run in group.runs}
    areas = {group.name: group.auc for group in groups}
    areas |= {run.name: run.result.auc for run in runs if run.number not in grouped}
    under = f"Under the {runs[0].attack} attack, the AUC is"
    if len(areas) == 1:
        return [
            "These runs differ only in their seed.",
            f"{under} {with_interval(groups[0].auc)} on average.",
        ]
    least, most = min(areas, key=lambda name: areas[name].high), max(areas, key=lambda name: areas[name].low)
    if areas[least].high < areas[most].low:
        lead = f"The attack learns less from {least} than from {most}."
    else:
        lead = "No run clearly leaks less than another: the intervals overlap."
        least, *_, most = sorted(areas, key=lambda name: areas[name].value)
    return [
        lead,
        f"{under} {with_interval(areas[least])} for {least} and {with_interval(areas[most])} for {most}.",
        "Read that beside accuracy: a model that has learned less tends to leak less.",
    ]


def _cautions(runs: Sequence[Run]) -> list[str]:
    sentences = []
    if len({run.attack for run in runs}) > 1:
        sentences.append("Each is shown under its own headline attack.")
    elif _headlines_differ(runs):
        sentences.append(
            f"The runs' headline attacks differ, so all are compared on {runs[0].attack}, which they share; "
            "a run's own headline may find more."
        )
    understated = [run.name for run in runs if run.report.stronger_attacks]
    if understated and len(runs) > 1:
        sentences.append(
            f"In {wording.listed(understated)}, another attack finds clearly more than the headline."
        )
    doubtful = [run.name for run in runs if wording.doubts(run.report)]
    if doubtful and len(runs) > 1:
        sentences.append(
            f"In {wording.listed(doubtful)}, members and held-out records differ apart from the model, "
            "so the figures may not show a leak."
        )
    return sentences
