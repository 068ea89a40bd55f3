"""compare.html."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from attacker.audit.results import Estimate
from attacker.report.canvas import COLOURS, GREY, grid, reaches
from attacker.report.comparison import Comparison
from attacker.report.notation import rate
from attacker.report.rendering import render


def compare_page(comparison: Comparison) -> str:
    runs, quoted = comparison.runs, comparison.quoted_rate
    # Runs that differ only in their seed share a colour.
    leaders = {run.number: run.number for run in runs}
    leaders |= {run.number: group.runs[0].number for group in comparison.groups for run in group.runs}
    order = sorted(set(leaders.values()))
    colours = {number: COLOURS[order.index(leader) % len(COLOURS)] for number, leader in leaders.items()}
    figures: dict[str, tuple[float, list[Estimate | None]]] = {
        "AUC": (0.5, [run.result.auc for run in runs]),
        f"TPR at {rate(quoted)} FPR": (float(quoted), [run.result.tpr_at_fpr.get(quoted) for run in runs]),
    }
    plots = {}
    for label, (chance, leakages) in figures.items():
        points = {
            run.number: (run.accuracy, leakage)
            for run, leakage in zip(runs, leakages, strict=True)
            if run.accuracy and leakage
        }
        if points:
            plots[f"{label} against accuracy"] = partial(
                _scatter, points=points, colours=colours, label=label, chance=chance
            )
    return render("compare.html", comparison=comparison, plots=grid(plots), colours=colours)


def _scatter(
    axes: Axes,
    points: dict[int, tuple[Estimate, Estimate]],
    colours: dict[int, str],
    label: str,
    chance: float,
) -> None:
    axes.axhline(chance, color=GREY, linestyle="--", linewidth=0.8)
    for number, (accuracy, leakage) in points.items():
        place, colour = (accuracy.value, leakage.value), colours[number]
        axes.errorbar(*place, reaches([leakage]), reaches([accuracy]), color=colour, linewidth=1, alpha=0.6)
        axes.plot(*place, "o", color=colour, markersize=11, markeredgecolor="white", zorder=3 + number)
        axes.text(
            *place, str(number), color="white", size=7, ha="center", va="center_baseline", zorder=3.5 + number
        )
    axes.set(xlabel="Accuracy on held-out records", ylabel=label)
    axes.margins(0.08)
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    for axis in (axes.xaxis,) if label == "AUC" else (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
