"""The last step of `run` and of `score`."""

from attacker.audit.config import dump_settings
from attacker.audit.evidence import Evidence
from attacker.audit.findings import summarize
from attacker.audit.folder import RunFolder
from attacker.audit.results import Report
from attacker.audit.settings import Settings
from attacker.report.write import write_report
from fl.files import write_text
from fl.progress import Progress


def publish(
    evidence: Evidence, settings: Settings, folder: RunFolder, report_key: str, progress: Progress
) -> Report:
    with progress.stage("Writing the report", None):
        report = summarize(evidence)
        folder.clear_report()
        write_text(folder.config, dump_settings(settings))
        write_report(evidence, report, folder.path)
        folder.mark(report=report_key)
    return report
