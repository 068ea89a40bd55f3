"""Runs side by side."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from attacker.audit.results import ClientResult, Estimate
from attacker.report import wording
from attacker.report.compare_page import compare_page
from attacker.report.comparison import Comparison, line_up
from attacker.report.notation import MISSING, decimal, lower_bound, percent, rate, with_interval
from attacker.report.runs import Run, read_runs
from attacker.report.tables import plain, print_table, say
from fl.errors import InputError
from fl.files import write_text


def compare(run_dirs: list[Path], out: Path, console: Console) -> Path:
    """Print the comparison, write it to `out`/compare.html, and return that path."""
    comparison = line_up(read_runs(run_dirs))
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the comparison.")
    path = out / "compare.html"
    write_text(path, compare_page(comparison))
    lead, *details = comparison.finding
    say(console, [lead], "bold")
    say(console, details)
    console.print()
    for part in (_leakage, _seeds, _epsilons, _settings, _clients):
        part(comparison, console)
    say(console, [wording.LIMITS], "dim")
    return path


def _name(run: Run) -> Text:
    return plain(f"{run.number} {run.name}")


def _headers(first: str, comparison: Comparison) -> list[Text]:
    return [Text(first), Text("accuracy"), Text("AUC"), Text(f"TPR at {rate(comparison.quoted_rate)} FPR")]


def _figures(accuracy: Estimate | None, auc: Estimate, tpr: Estimate | None) -> list[Text]:
    styles = ((accuracy, percent), (auc, decimal), (tpr, percent))
    return [Text(with_interval(figure, style, joint="\n")) for figure, style in styles]


def _leakage(comparison: Comparison, console: Console) -> None:
    say(console, ["Held-out accuracy against leakage, with 95% intervals"], "bold")
    quoted = comparison.quoted_rate
    rows = [
        [_name(run), *_figures(run.accuracy, run.result.auc, run.result.tpr_at_fpr.get(quoted))]
        for run in comparison.runs
    ]
    print_table(console, _headers("run", comparison), rows)
    say(console, [wording.unresolved([run.result for run in comparison.runs], False, quoted)], "dim")
    if comparison.headlines_differ:
        rows = [
            [_name(run), plain(run.report.headline), Text(with_interval(run.report.result.auc))]
            for run in comparison.runs
        ]
        print_table(console, [Text("run"), Text("own headline"), Text("its AUC")], rows)


def _seeds(comparison: Comparison, console: Console) -> None:
    if comparison.groups:
        say(console, ["Means over runs that differ only in their seed"], "bold")
        rows = [
            [
                plain(group.name),
                *_figures(group.accuracy, group.auc, group.tpr),
            ]
            for group in comparison.groups
        ]
        print_table(console, _headers("group", comparison), rows)


def _epsilons(comparison: Comparison, console: Console) -> None:
    rows = [
        [
            _name(run),
            Text(lower_bound(run.report.epsilon_lower_bound)),
            Text("\n".join(map(wording.accounted, run.report.guarantees)) or MISSING),
        ]
        for run in comparison.runs
    ]
    print_table(console, [Text("run"), Text("audited ε ≥"), Text("accountant")], rows)


def _settings(comparison: Comparison, console: Console) -> None:
    if comparison.settings:
        say(console, ["Settings that differ"], "bold")
        by_run = zip(comparison.runs, *comparison.settings.values(), strict=True)
        rows = [[_name(run), *map(plain, values)] for run, *values in by_run]
        # A key breaks at its dots, so that it does not fold in the middle of a word.
        keys = [Text(".\n").join(map(plain, key.split("."))) for key in comparison.settings]
        print_table(console, [Text("run"), *keys], rows)


def _clients(comparison: Comparison, console: Console) -> None:
    if comparison.client_count < 2:
        return

    def cell(run: Run, client: ClientResult | None) -> Text:
        return Text(decimal(client.attacks[run.attack].auc.value if client else None, 2))

    shown, total = len(comparison.clients), comparison.client_count
    which = f"the {shown} most exposed of {total:,} clients" if shown < total else "each client"
    say(console, [f"AUC for {which}"], "bold")
    rows = [[plain(name), *map(cell, comparison.runs, row)] for name, row in comparison.clients.items()]
    print_table(console, [Text("client"), *(Text(f"run {run.number}") for run in comparison.runs)], rows)
