"""A report in the terminal."""

from rich.console import Console
from rich.text import Text

from attacker.audit.results import ClientResult, Report, Result
from attacker.report import listing, wording
from attacker.report.notation import count, decimal, percent, rate, with_interval
from attacker.report.tables import plain, print_table, say

SHOWN_CLIENTS = 10
_EXPOSED = "bold red"


def show(report: Report, console: Console) -> None:
    lead, *details = wording.finding(report)
    console.print()
    say(console, [report.title], "dim")
    say(console, [lead], "bold")
    say(console, details)
    console.print()
    say(console, [_accuracy(report), *wording.epsilon(report)])
    console.print()
    shown = listing.shown_clients(report, SHOWN_CLIENTS) if len(report.clients) > 1 else []
    if shown:
        _clients(report, shown, console)
        _clients_against_attacks(report, shown, console)
    else:
        _attacks(report, console)
    client_notes = [f"Client {client.id}: {client.note}" for client in shown if client.note]
    for sentence in (*wording.without_result(report), *client_notes, *wording.remarks(report)):
        say(console, [sentence])
    say(console, [wording.LIMITS], "dim")


def _accuracy(report: Report) -> str:
    model = report.model
    return (
        f"The model's accuracy is {percent(model.member_accuracy)} on members and "
        f"{percent(model.held_out_accuracy)} on held-out records."
    )


def _client_name(client: ClientResult) -> Text:
    return plain(f"{client.id} !", _EXPOSED) if client.exposed else plain(client.id)


def _attack_name(report: Report, attack: str) -> Text:
    return plain(f"{attack} *", "bold") if attack == report.headline else plain(attack)


def _figures(result: Result, quoted: str) -> list[Text]:
    return [Text(with_interval(result.auc)), Text(with_interval(result.tpr_at_fpr.get(quoted), percent))]


def _figure_headers(quoted: str) -> list[Text]:
    return [Text("AUC"), Text(f"TPR at {rate(quoted)} FPR")]


def _clients(report: Report, shown: list[ClientResult], console: Console) -> None:
    results = listing.headline_results(report, shown)
    quoted = listing.common_rate(results)
    judged = sum(bool(client.attacks) for client in report.clients)
    which = f"The {len(shown)} most exposed of {judged:,} clients" if judged > len(shown) else "Each client"
    say(console, [f"{which} under {report.headline}, with 95% intervals"], "bold")
    rows = [
        [
            _client_name(client),
            Text(count(client.members)),
            Text(count(client.held_out)),
            *_figures(result, quoted),
        ]
        for client, result in zip(shown, results, strict=True)
    ]
    print_table(console, [Text("client"), Text("members"), Text("held out"), *_figure_headers(quoted)], rows)
    _explain_gaps(report, results, quoted, console)


def _clients_against_attacks(report: Report, shown: list[ClientResult], console: Console) -> None:
    legend = "* headline, ! more exposed" if report.exposed_clients else "* headline"
    say(console, [f"AUC of each attack on each client ({legend})"], "bold")

    def cell(result: Result) -> Text:
        return Text(decimal(result.auc.value, 2), style="" if result.auc.low > 0.5 else "dim")

    rows = [
        [_attack_name(report, attack), cell(result), *(cell(client.attacks[attack]) for client in shown)]
        for attack, result in report.attacks.items()
    ]
    print_table(console, [Text("attack"), Text("all"), *map(_client_name, shown)], rows)


def _attacks(report: Report, console: Console) -> None:
    quoted = listing.common_rate([report.result])
    say(console, ["Each attack, with 95% intervals (* headline)"], "bold")
    rows = [
        [_attack_name(report, name), *_figures(result, quoted)] for name, result in report.attacks.items()
    ]
    print_table(console, [Text("attack"), *_figure_headers(quoted)], rows)
    _explain_gaps(report, [report.result], quoted, console)


def _explain_gaps(report: Report, results: list[Result], quoted: str, console: Console) -> None:
    if reason := wording.unresolved(results, report.weighted, quoted):
        say(console, [reason], "dim")
        console.print()
