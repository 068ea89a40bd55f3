"""The files of a report."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from attacker.audit.evidence import Evidence
from attacker.audit.results import Report
from attacker.audit.statistics.sample import whole_sample
from attacker.report.client_pages import client_pages
from attacker.report.main_page import main_page
from attacker.report.scores import write_scores
from fl.files import write_text

_WRITERS = 8


def write_report(evidence: Evidence, report: Report, folder: Path) -> None:
    """report.json comes last, so a folder that has it has everything."""
    sample = whole_sample(evidence)
    write_scores(evidence, folder / "scores.csv")
    # Each write waits for the disk; with a thousand clients those waits must overlap.
    with ThreadPoolExecutor(_WRITERS) as writers:
        writes = [
            writers.submit(write_text, folder / "clients" / name, page)
            for name, page in client_pages(evidence, report, sample)
        ]
        write_text(folder / "report.html", main_page(evidence, report, sample))
        for write in writes:
            write.result()
    write_text(folder / "report.json", report.model_dump_json(indent=1) + "\n")
