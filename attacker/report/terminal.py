"""A report in the terminal."""

from rich.console import Console

from attacker.audit.results import Report


def show(report: Report, console: Console) -> None:
    for attack, result in report.attacks.items():
        console.print(f"{attack}: AUC {result.auc.value:.3f}", markup=False)
