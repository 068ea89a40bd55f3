"""report.html."""

from functools import partial

from attacker.audit.evidence import Evidence
from attacker.audit.results import Report
from attacker.audit.statistics.sample import Sample
from attacker.report import listing, plots, wording
from attacker.report.canvas import Grid, grid, svg
from attacker.report.pictures import data_url, record_picture
from attacker.report.rendering import render
from attacker.report.settings import flattened, forwardable, shown_value

SHOWN_ROWS = 20  # of clients or classes; the rest are folded away


def main_page(evidence: Evidence, report: Report, sample: Sample) -> str:
    erosion = evidence.erosion
    classes = [each for each in report.classes if each.result]
    if len(classes) > SHOWN_ROWS:
        classes = listing.most_exposed_first(classes, lambda each: each.result or report.result)
    return render(
        "report.html",
        report=report,
        forwardable=partial(forwardable, settings=evidence.settings),
        finding=wording.finding(report),
        choice=wording.headline_choice(evidence.settings),
        shown=listing.shown_clients(report, SHOWN_ROWS),
        classes=classes,
        shown_rows=SHOWN_ROWS,
        picture=partial(record_picture, evidence),
        erosion=erosion,
        eroded=[[data_url(image) for image in example] for example in erosion.examples] if erosion else [],
        decay=erosion and svg("Decay of confidence", partial(plots.decay, erosion=erosion, sample=sample)),
        roc_plots=_roc_plots(evidence, sample),
        source_plots=_source_plots(evidence, report),
        round_plots=_round_plots(report),
        settings={key: shown_value(key, value) for key, value in flattened(evidence.settings).items()},
    )


def _roc_plots(evidence: Evidence, sample: Sample) -> Grid:
    curves = {attack: sample.curve(scores) for attack, scores in evidence.scores.items()}
    families = listing.families(curves)
    # The headline is in every plot, so it needs none to itself.
    families = {name: group for name, group in families.items() if group != [evidence.headline]} or families
    drawings = {}
    for name, attacks in families.items():
        caption = "Training-free attacks" if name == listing.TRAINING_FREE else f"Attacks with {name} shadows"
        drawings[caption] = partial(plots.roc, curves=curves, attacks=attacks, headline=evidence.headline)
    return grid(drawings)


def _source_plots(evidence: Evidence, report: Report) -> Grid:
    drawings = {
        f"Margins of {name} shadows": partial(
            plots.margins, source=source, target=evidence.margins, member=evidence.member
        )
        for name, source in evidence.sources.items()
    }
    if attacks := _costed_attacks(report):
        drawings["Power against cost"] = partial(plots.power_against_cost, report=report, attacks=attacks)
    return grid(drawings)


def _costed_attacks(report: Report) -> dict[str, str]:
    chosen = listing.attack_by_source(report)
    return {
        name: attack for name, attack in chosen.items() if report.sources[name].training_images is not None
    }


def _round_plots(report: Report) -> Grid:
    if not report.rounds:
        return grid({})
    drawings = {"Accuracy and leakage": partial(plots.accuracy_by_round, rounds=report.rounds)}
    if report.result.quoted_rate:
        drawings["Members found"] = partial(plots.power_by_round, rounds=report.rounds)
    return grid(drawings)
