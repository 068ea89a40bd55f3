"""The result of property inference, in the terminal."""

from rich.console import Console
from rich.text import Text

from attacker.audit.results import PropertyReport
from attacker.report import wording
from attacker.report.notation import count, duration, percent, with_interval
from attacker.report.tables import print_table, say


def show_property(report: PropertyReport, console: Console) -> None:
    low, high = map(percent, report.shares)
    kind = report.column or "the class"
    question = f"Did {low} or {high} of {report.records:,} records have {kind} '{report.value}'?"
    console.print()
    say(console, [question], "bold")
    say(console, [f"Right answers in {report.trials:,} trials, with 95% intervals. Guessing gives 50%."])
    rows = [
        [
            Text(cell)
            for cell in (
                name,
                with_interval(own.accuracy, percent),
                count(own.shadows),
                count(own.training_images),
                duration(own.seconds),
            )
        ]
        for name, own in report.sources.items()
    ]
    print_table(
        console,
        [Text(header) for header in ("source", "accuracy", "shadows", "training images", "time")],
        rows,
    )
    say(console, [wording.LIMITS], "dim")
