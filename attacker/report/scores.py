"""scores.csv: one row a candidate."""

import csv
from pathlib import Path

import numpy as np

from attacker.audit.evidence import Evidence
from attacker.report.text import spreadsheet_text
from fl.files import replacing


def write_scores(evidence: Evidence, path: Path) -> None:
    rows = np.argsort(evidence.records, kind="stable")

    def named(names: tuple[str, ...], indexes: np.ndarray) -> list[str]:
        cells = [spreadsheet_text(name) for name in names]
        return [cells[index] for index in indexes.tolist()]

    columns = {
        "record": evidence.records[rows].tolist(),
        "client": named(evidence.client_names, evidence.clients[rows]),
        "label": named(evidence.class_names, evidence.labels[rows]),
        "member": evidence.member[rows].astype(int).tolist(),
        **{attack: scores[rows].tolist() for attack, scores in evidence.scores.items()},
    }
    if evidence.record_names is not None:
        columns["name"] = named(evidence.record_names, rows)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
