"""Which rows a table shows, and in what groups."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from attacker.audit.results import ClientResult, Report, Result

Row = TypeVar("Row")

TRAINING_FREE = "training-free"


def most_exposed_first(rows: Iterable[Row], result: Callable[[Row], Result]) -> list[Row]:
    """By the interval's lower end: by value, the smallest samples would fill the top."""
    return sorted(rows, key=lambda row: -result(row).auc.low)


def shown_clients(report: Report, limit: int) -> list[ClientResult]:
    """The clients that have a result: all in their own order if they fit, else the most exposed."""
    judged = [client for client in report.clients if client.attacks]
    if len(judged) <= limit:
        return judged
    ranked = most_exposed_first(judged, lambda client: client.attacks[report.headline])
    return sorted(ranked, key=lambda client: not client.exposed)[:limit]


def headline_results(report: Report, clients: Iterable[ClientResult]) -> list[Result]:
    return [client.attacks[report.headline] for client in clients if client.attacks]


def common_rate(results: Sequence[Result]) -> str:
    """The false-positive rate for a column: 1% if most of its rows resolve that, else 10%."""
    return "0.01" if 2 * sum(result.quoted_rate == "0.01" for result in results) > len(results) else "0.1"


def families(attacks: Iterable[str]) -> dict[str, list[str]]:
    """Attacks by their source of shadows."""
    grouped: dict[str, list[str]] = {}
    for attack in attacks:
        grouped.setdefault(attack.partition("/")[2] or TRAINING_FREE, []).append(attack)
    return grouped


def preferred(attacks: Iterable[str]) -> str | None:
    """The attack expected to be strongest. Going by the results instead would favour the lucky one."""
    kinds = ("combined", "rmia-online", "lira-online", "rmia-offline", "lira-offline", "loss")
    sources = ("all", "federated", "shapool", "central")

    def rank(attack: str) -> list[int]:
        kind, _, source = attack.partition("/")
        return [(*order, name).index(name) for order, name in ((kinds, kind), (sources, source))]

    return min(attacks, key=rank, default=None)


def attack_by_source(report: Report) -> dict[str, str]:
    """The attack that stands for each source of shadows."""
    grouped = families(report.attacks)
    return {source: attack for source in report.sources if (attack := preferred(grouped.get(source, ())))}
