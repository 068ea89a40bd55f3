"""Runs studies from benchmarks/studies/, and writes a table and a plot for each. Run it again to resume."""

from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib.figure import Figure
from rich.console import Console

from attacker.audit.config import load_settings, parse_yaml, split_override
from attacker.audit.results import Estimate, Report
from attacker.audit.settings import Settings
from attacker.audit.statistics.means import mean_of_estimates
from attacker.report.canvas import HELD_OUT, MEMBER, reaches
from attacker.report.notation import decimal, percent, with_interval
from attacker.report.progress import TerminalProgress
from attacker.sweep import run_sweep
from benchmarks.measure import markdown
from fl.errors import InputError
from fl.stages import key

FILES = [
    parse_yaml(path.read_bytes(), path.name)
    for path in sorted(Path(__file__).with_name("studies").glob("*.yaml"))
]
STUDIES = {
    name: {"sizes": file["sizes"]} | study for file in FILES for name, study in file["studies"].items()
}
FIGURES = {"auc": "AUC", "tpr": "TPR at 1% FPR", "fpr": "FPR at 80% TPR"}
AS_PRINTED = {"AUC": "AUC {:.2f}", "TPR": "TPR {:.0%}", "FPR": "FPR {:.0%}", "hours": "{} h", "ms": "{} ms"}


@dataclass(frozen=True)
class Row:
    variant: str
    attack: str
    reports: list[Report]  # one per seed
    paper: dict[str, Any]

    def figure(self, name: str) -> Estimate | None:
        results = [report.attacks[self.attack] for report in self.reports]
        each = [
            {"auc": own.auc, "tpr": own.tpr_at_fpr["0.01"], "fpr": own.fpr_at_tpr["0.8"]}[name]
            for own in results
        ]
        return mean_of_estimates(each)

    def cells(self) -> dict[str, str]:
        """Every column that a study may ask for."""
        source, reports = self.attack.partition("/")[2], self.reports
        sources = [name for name in reports[0].sources if source in (name, "all")]
        images = np.mean(
            [sum(report.sources[name].training_images or 0 for name in sources) for report in reports]
        )
        seconds = np.min([sum(report.seconds[f"shadows/{name}"] for name in sources) for report in reports])
        accuracy = np.mean(
            [(report.model.member_accuracy, report.model.held_out_accuracy) for report in reports], 0
        )
        by_client = [
            own.attacks[self.attack].auc.value for report in reports for own in report.clients if own.attacks
        ]
        per_record = np.mean(
            [report.seconds["queries"] / (report.members + report.held_out) for report in reports]
        )
        shadows = [report.sources[name] for report in reports for name in sources]

        def of_shadows(figure: str) -> str:
            values = [value for own in shadows if (value := attrgetter(figure)(own)) is not None]
            return f"{np.mean(values):.2f}" if values else ""

        return {
            "shadows' accuracy": " / ".join(
                filter(None, map(of_shadows, ("model.member_accuracy", "model.held_out_accuracy")))
            ),
            "consistency": of_shadows("consistency"),
            "diversity": of_shadows("diversity"),
            "accuracy": "{:.2f} / {:.2f}".format(*accuracy),
            "AUC": with_interval(self.figure("auc")),
            "TPR at 1% FPR": with_interval(self.figure("tpr"), percent),
            "FPR at 80% TPR": with_interval(self.figure("fpr"), percent),
            "clients' AUC": f"{min(by_client):.2f} to {max(by_client):.2f}",
            "training images": f"{images / 1000:,.0f}k" if images else "",
            "seconds": f"{seconds:.0f}" if seconds else "",
            "ms a record": decimal(per_record * 1000, 2),
        }


def variants_of(study: dict[str, Any], size: str, overrides: dict[str, Any]) -> dict[str, Settings]:
    """By label, without those that this size leaves out."""
    common = dict(study["sizes"][size])
    preset = common.pop("preset")
    return {
        label: load_settings(preset, common | study.get(size, {}) | own.get("set", {}) | sized | overrides)
        for label, own in study["variants"].items()
        if (sized := own.get(size, {})) is not None
    }


def run_study(
    study: dict[str, Any], size: str, overrides: dict[str, Any], seeds: list[int], out: Path
) -> list[Row]:
    folders, runs = {}, {}
    for seed in seeds:
        for label, settings in variants_of(study, size, overrides | {"seed": seed}).items():
            runs[key(settings)] = settings  # by content, so that studies share their runs
            folders.setdefault(label, []).append(out / key(settings))
    run_sweep(runs, out, TerminalProgress(Console(stderr=True)), lambda line: typer.echo(line, err=True))
    rows = []
    for label, own in folders.items():
        reports = [Report.model_validate_json((folder / "report.json").read_bytes()) for folder in own]
        attacks = study["variants"][label].get("attacks") or study["attacks"]
        rows += [Row(label, attack, reports, paper or {}) for attack, paper in attacks.items()]
    return rows


def table(study: dict[str, Any], rows: list[Row]) -> str:
    lines = []
    for row in rows:
        cells = row.cells()
        line = {"variant": row.variant, "attack": f"`{row.attack}`"} | {
            name: cells[name] for name in study["columns"]
        }
        rivals = [
            own.figure("tpr")
            for own in rows
            if own.variant == row.variant and own.attack in study.get("baseline", ())
        ]
        if rivals and (found := row.figure("tpr")):
            line["TPR over the baseline's"] = (
                f"{found.value / max(rival.value for rival in rivals if rival):.1f}"
            )
        theirs = (AS_PRINTED.get(name, f"{name} {{}}").format(value) for name, value in row.paper.items())
        lines.append(line | {"the paper's figures": ", ".join(theirs)})
    return markdown(lines)


def plot(title: str, columns: list[str], rows: list[Row], path: Path) -> None:
    shown = {name: label for name, label in FIGURES.items() if label in columns}
    figure = Figure(figsize=(10, 1.4 + 0.25 * len(rows)), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(1, len(shown), sharey=True)
    for axes, (name, label) in zip(panels, shown.items(), strict=True):
        if ours := {index: found for index, row in enumerate(rows) if (found := row.figure(name))}:
            values = [found.value for found in ours.values()]
            axes.errorbar(
                values,
                list(ours),
                xerr=reaches(list(ours.values())),
                fmt="o",
                color=HELD_OUT,
                label="fedprobe, 95% interval",
            )
        if theirs := {
            index: row.paper[name.upper()] for index, row in enumerate(rows) if name.upper() in row.paper
        }:
            axes.plot(
                list(theirs.values()), list(theirs), "x", color=MEMBER, label="the paper, at its own size"
            )
        axes.set_xlabel(label)
        axes.grid(alpha=0.3)
    panels[0].set_yticks(range(len(rows)), [f"{row.variant}: {row.attack}" for row in rows])
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    legend = {
        label: handle
        for axes in panels
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, dpi=100)


def main(
    names: Annotated[list[str], typer.Argument()],
    size: Annotated[str, typer.Option(help="cpu, or full for a GPU.")] = "cpu",
    overrides: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")] = None,
    seed: Annotated[
        list[int] | None, typer.Option(help="Repeat it for several. Default: the study's own.")
    ] = None,
    out: Path = Path("runs/studies"),
) -> None:
    if size not in ("cpu", "full") or set(names) - set(STUDIES):
        raise typer.BadParameter(f"The sizes are cpu and full, and the studies are: {', '.join(STUDIES)}.")
    for name in names:
        study, changes = STUDIES[name], dict(map(split_override, overrides or ()))
        try:
            rows = run_study(study, size, changes, seed or study.get("seeds", [1]), out / size)
        except InputError as error:
            raise typer.BadParameter(str(error)) from error
        (out / f"{name}-{size}.md").write_text(table(study, rows) + "\n", encoding="utf-8")
        plot(f"{study['title']} ({size} size)", study["columns"], rows, out / f"{name}-{size}.png")
        print(f"\n{study['title']}\n\n{table(study, rows)}", flush=True)


if __name__ == "__main__":
    main.__doc__ = f"The studies are: {', '.join(STUDIES)}."
    typer.run(main)
