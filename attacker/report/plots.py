"""The main report's plots. Each draws on the axes that it is given."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator, NullLocator, PercentFormatter

from attacker.audit.evidence import ErosionEvidence, SourceEvidence
from attacker.audit.results import LEAST_ERRORS, Estimate, Report, Result, RoundResult
from attacker.audit.statistics.means import share
from attacker.audit.statistics.roc import Roc
from attacker.audit.statistics.sample import Sample
from attacker.report.canvas import COLOURS, GREY, HELD_OUT, INK, MEMBER, reaches
from attacker.report.log_curve import decades, log_points
from attacker.report.notation import rate

_BINS = 30


def roc(axes: Axes, curves: dict[str, Roc], attacks: Sequence[str], headline: str) -> None:
    ticks = decades(curves[headline])
    least = ticks[0]
    axes.set(xscale="log", yscale="log", xlim=(least, 1), ylim=(least, 1.05))
    axes.axvspan(least, LEAST_ERRORS / curves[headline].held_out, color=GREY, alpha=0.1, linewidth=0)
    axes.plot([least, 1], [least, 1], color=GREY, linestyle="--", linewidth=0.8)
    for attack, colour in zip(attacks, cycle(COLOURS)):
        if attack != headline:
            label = attack.partition("/")[0]
            axes.plot(*log_points(curves[attack]), color=colour, linewidth=1.1, label=label)
    axes.plot(*log_points(curves[headline]), color=INK, linewidth=1.8, label="headline")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [rate(str(tick)) for tick in ticks])
        axis.set_minor_locator(NullLocator())
    axes.set(xlabel="Held-out records flagged (FPR)", ylabel="Members found (TPR)")
    axes.legend(loc="lower right")


def _band(
    axes: Axes, steps: Sequence[int], values: Sequence[Estimate | None], label: str, colour: str
) -> None:
    known = [
        (step, each.value, each.low, each.high) for step, each in zip(steps, values, strict=True) if each
    ]
    x, value, low, high = np.array(known).T
    axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.plot(x, value, "o-" if len(x) < 20 else "-", color=colour, label=label)


def decay(axes: Axes, erosion: ErosionEvidence, sample: Sample) -> None:
    steps = range(len(erosion.factors))
    for side, label, colour in ((sample.member, "members", MEMBER), (~sample.member, "held out", HELD_OUT)):
        weights = None if sample.weights is None else sample.weights[side]
        means = [share(column, weights) for column in erosion.confidence[sample.rows[side]].T.astype(float)]
        _band(axes, steps, means, label, colour)
    axes.set_xticks(steps, ["original", *map(str, erosion.factors[1:])])
    axes.set(xlabel="Erosion factor", ylabel="Mean confidence", ylim=(0, 1.03))
    axes.legend(loc="lower left")


def margins(axes: Axes, source: SourceEvidence, target: np.ndarray, member: np.ndarray) -> None:
    shadow_member, member = source.member.astype(bool), member.astype(bool)
    groups = (
        ("target, members", target[member], MEMBER, True),
        ("target, held out", target[~member], HELD_OUT, True),
        ("shadows, IN", source.margins[shadow_member], MEMBER, False),
        ("shadows, OUT", source.margins[~shadow_member], HELD_OUT, False),
    )
    finite = [
        (label, kept, colour, filled)
        for label, values, colour, filled in groups
        if len(kept := values[np.isfinite(values)])
    ]
    edges = np.histogram_bin_edges([np.quantile(group[1], [0.005, 0.995]) for group in finite], _BINS)
    for label, values, colour, filled in finite:
        shares = np.histogram(values, edges)[0] / len(values)
        style: dict[str, Any] = {"alpha": 0.22} if filled else {"linewidth": 1.3}
        axes.stairs(shares, edges, label=label, color=colour, fill=filled, **style)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set(
        xlabel="Margin of the true class", ylabel="Share of records", ylim=(0, axes.get_ylim()[1] * 1.25)
    )
    if finite:
        axes.legend(loc="upper center", ncols=2, columnspacing=1)


def _power(results: Sequence[Result]) -> tuple[str, list[Estimate]]:
    """The sharpest figure that these results, all on the same records, resolve."""
    quoted = results[0].quoted_rate
    if quoted is None:
        return "AUC", [result.auc for result in results]
    return f"TPR at {rate(quoted)} FPR", [found for each in results if (found := each.tpr_at_fpr[quoted])]


def _power_axis(axes: Axes, label: str) -> None:
    axes.set_ylabel(label)
    if label != "AUC":
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_ylim(0, max(axes.get_ylim()[1], 0.05))


def power_against_cost(axes: Axes, report: Report, attacks: dict[str, str]) -> None:
    """`attacks` names an attack for each source whose cost is known."""
    points = {
        source: (report.sources[source].training_images or 0, attack) for source, attack in attacks.items()
    }
    if "loss" in report.attacks:
        points["none (loss)"] = (0, "loss")
    label, powers = _power([report.attacks[attack] for _, attack in points.values()])
    for (name, (cost, attack)), power, colour in zip(points.items(), powers, cycle(COLOURS)):
        colour = GREY if attack == "loss" else colour
        axes.errorbar(cost, power.value, reaches([power]), fmt="o", color=colour, label=name)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_xlabel("Training images")
    _power_axis(axes, label)
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + (high - low) * 0.3)  # room for the legend
    axes.legend(loc="upper center", ncols=3, columnspacing=0.6, handletextpad=0.1)


def _round_axis(axes: Axes) -> None:
    axes.set_xlabel("Round")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def accuracy_by_round(axes: Axes, rounds: Sequence[RoundResult]) -> None:
    numbers = [audit.number for audit in rounds]
    _band(axes, numbers, [audit.model.member for audit in rounds], "accuracy, members", MEMBER)
    _band(axes, numbers, [audit.model.held_out for audit in rounds], "accuracy, held out", HELD_OUT)
    _band(axes, numbers, [audit.result.auc for audit in rounds], "attack's AUC", INK)
    axes.axhline(0.5, color=GREY, linestyle="--", linewidth=0.8)
    axes.set(ylabel="Accuracy and AUC", ylim=(0, 1.03))
    _round_axis(axes)
    axes.legend(loc="lower right")


def power_by_round(axes: Axes, rounds: Sequence[RoundResult]) -> None:
    label, powers = _power([audit.result for audit in rounds])
    _band(axes, [audit.number for audit in rounds], powers, label, INK)
    _power_axis(axes, label)
    _round_axis(axes)
