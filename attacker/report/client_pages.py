"""clients/*.html: a page for each client, with nothing in it about any other."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from attacker.audit.evidence import Evidence
from attacker.audit.results import Report
from attacker.audit.statistics.roc import Roc
from attacker.audit.statistics.sample import Sample
from attacker.report import wording
from attacker.report.log_curve import decades, log_points
from attacker.report.pictures import record_picture
from attacker.report.rendering import render
from attacker.report.settings import forwardable
from attacker.report.text import base_name, page_name

_SIDE = 200  # of the plot in the template


def client_pages(evidence: Evidence, report: Report, sample: Sample) -> Iterator[tuple[str, str]]:
    """Each page's file name and text."""
    parts = sample.split(evidence.clients, len(evidence.client_names))
    names = dict(zip(evidence.records.tolist(), evidence.record_names or (), strict=False))
    scores = evidence.scores[report.headline]
    for index, client in enumerate(report.clients):  # in the order of client_names
        # The template gets no `report`, so it cannot show another client, or pooled figures that betray one.
        page = render(
            "client.html",
            client=client,
            title=forwardable(report.title, evidence.settings),
            note=forwardable(client.note or "", evidence.settings),
            finding=wording.client_finding(report, client),
            choice=wording.headline_choice(evidence.settings),
            headline=report.headline,
            weighted=report.weighted,
            curve=_drawn(parts[index].curve(scores)) if client.attacks else None,
            picture=partial(record_picture, evidence),
            files={each.record: base_name(names[each.record]) for each in client.most_exposed if names},
        )
        yield page_name(client.id), page


def _drawn(curve: Roc) -> dict[str, object]:
    """Coordinates for the template's own SVG: Matplotlib would take a minute for a thousand clients."""
    ticks = decades(curve)
    across, up = _SIDE * (1 - np.log(log_points(curve)) / np.log(ticks[0]))
    return {
        "points": " ".join(f"{x:.1f},{_SIDE - y:.1f}" for x, y in zip(across, up, strict=True)),
        "ticks": dict(zip(ticks, np.linspace(0, _SIDE, len(ticks)).round(1).tolist(), strict=True)),
    }
