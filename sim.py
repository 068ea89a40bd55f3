"""fedprobe: once a federated model is released, how well can an outsider tell who trained on what?"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from attacker.report.text import printable
from fl.errors import InputError, RunError

# Each command imports what it needs, so that --help and a mistyped key are answered at once.

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
console, errors = Console(), Console(stderr=True)

Source = Annotated[
    str, typer.Argument(metavar="PRESET|FILE.yaml", help="Such as demo, cifar10-cpu or cifar10.")
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Replace one setting; the value is YAML."),
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write. Default: under runs/.")]


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        run("demo")


@app.command()
def run(source: Source = "demo", overrides: Overrides = None, out: Out = None) -> None:
    """Train the federation and audit it. With no command at all, this runs the demo."""
    from attacker import api

    experiment = api.prepare(_settings(source, overrides), out, progress=_progress(), name=Path(source).stem)
    with _hinting_at(experiment.folder.path):
        _show(experiment.audit(), experiment.folder.path)


@app.command()
def train(source: Source = "demo", overrides: Overrides = None, out: Out = None) -> None:
    """Train the federation alone."""
    from attacker import api

    experiment = api.prepare(
        _settings(source, overrides), out, progress=_progress(), name=Path(source).stem, audited=False
    )
    with _hinting_at(experiment.folder.path):
        experiment.train()
    _say(f"Trained. The model is in {experiment.folder.path}; `attack` audits that folder.")


@app.command()
def attack(run_dir: Path, overrides: Overrides = None) -> None:
    """Audit a trained run."""
    from attacker import api

    with _hinting_at(run_dir):
        _show(api.attack(run_dir, overrides or (), progress=_progress()), run_dir)


@app.command()
def score(
    logits: Annotated[Path, typer.Argument(metavar="LOGITS.npz")],
    overrides: Overrides = None,
    out: Out = None,
) -> None:
    """Audit saved outputs, with no training and no Ray."""
    settings = _settings(None, overrides)
    from attacker.saved import score_saved

    _show(*score_saved(logits, settings, out, _progress()))


@app.command()
def compare(run_dirs: list[Path], out: Out = None) -> None:
    """Put runs side by side: accuracy against leakage."""
    from attacker.report.compare import compare

    _say(f"Comparison: {compare(run_dirs, out or Path('runs/comparison'), console)}")


@app.command()
def sweep(
    source: Source,
    vary: Annotated[
        list[str],
        typer.Option(metavar="KEY=[VALUES]", help="A YAML list of values, or a YAML file of named variants."),
    ],
    overrides: Overrides = None,
    out: Out = None,
) -> None:
    """Run every combination of the varied settings, and compare them."""
    from attacker.sweep import expand, run_sweep

    out = out or Path("runs") / f"{Path(source).stem}-sweep"
    compare(run_sweep(expand(source, overrides or [], vary), out, _progress(), _say), out)


@app.command("property")
def infer_property(source: Source, overrides: Overrides = None, out: Out = None) -> None:
    """Test whether the model gives away the share of its records that have some property."""
    settings = _settings(source, overrides)
    from attacker.property.trials import infer_property
    from attacker.report.shares import show_property

    report, path = infer_property(settings, out, _progress())
    show_property(report, console)
    _say(f"Result: {path}")


def _settings(source: str | None, overrides: list[str] | None) -> Any:
    from attacker.audit.config import SettingsError, load_settings

    try:
        return load_settings(source, overrides or ())
    except SettingsError as error:
        from attacker.audit.checks import quick_problems

        raise InputError(*error.problems, *(quick_problems(error.rest) if error.rest else ())) from error


def _progress() -> Any:
    from attacker.report.progress import TerminalProgress

    return TerminalProgress(console)


def _show(report: Any, folder: Path) -> None:
    from attacker.report.terminal import show

    show(report, console)
    _say(f"Report: {folder / 'report.html'}")


def _say(text: str, on: Console = console) -> None:
    on.print(Text("\n".join(map(printable, text.split("\n")))), soft_wrap=True)


@contextmanager
def _hinting_at(folder: Path) -> Iterator[None]:
    try:
        yield
    except RunError as error:
        raise RunError(f"{error}\nDetails: {folder / 'run.log'}") from error


def main() -> None:
    try:
        app()
    except InputError as error:
        _say(f"Error: {error}", errors)
        sys.exit(2)
    except (RunError, OSError, MemoryError) as error:
        _say(f"The run failed: {str(error) or 'out of memory'}", errors)
        sys.exit(1)
    except SystemExit as ending:
        if ending.code == 130:  # Typer's answer to Ctrl-C
            _say("Interrupted. The same command resumes the run.", errors)
            os._exit(130)  # the server's thread may be deep in a strategy, and Python would wait for it
        raise


if __name__ == "__main__":
    main()
