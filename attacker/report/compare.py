"""Runs side by side."""

from pathlib import Path

from rich.console import Console

from attacker.audit.results import Report
from attacker.report.terminal import show


def compare(run_dirs: list[Path], out: Path, console: Console) -> Path:
    for folder in run_dirs:
        show(Report.model_validate_json((folder / "report.json").read_bytes()), console)
    return out / "compare.html"
