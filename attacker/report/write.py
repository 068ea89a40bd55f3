"""The files of a report."""

from pathlib import Path

from attacker.audit.evidence import Evidence
from attacker.audit.results import Report
from attacker.report.scores import write_scores
from fl.files import write_text


def write_report(evidence: Evidence, report: Report, folder: Path) -> None:
    write_scores(evidence, folder / "scores.csv")
    write_text(folder / "report.json", report.model_dump_json(indent=1) + "\n")
