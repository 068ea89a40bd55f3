"""The run folder: whose it is, and who may write to it."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fl.errors import InputError
from fl.files import write_text

FORMAT = 1
LOGGERS = ("flwr", "ray", "fl", "attacker", "opacus", "py.warnings")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def at(cls, out: str | Path | None, name: str, subject: str) -> "RunFolder":
        """Unless `out` says otherwise, each subject has a folder of its own, so the same command resumes."""
        return cls(Path("runs") / f"{name}-{subject[:8]}" if out is None else Path(out))

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def model(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def report(self) -> Path:
        return self.path / "report.json"

    @property
    def property_report(self) -> Path:
        return self.path / "property.json"

    @property
    def stages(self) -> Path:
        return self.path / "stages"

    @property
    def _marker(self) -> Path:
        return self.path / "run.json"

    def marks(self) -> dict[str, Any]:
        """`subject` stands for what is audited, `report` for all that the report depends on."""
        try:
            marks = json.loads(self._marker.read_bytes())
            version = int(marks["fedprobe_format"])
        except (OSError, ValueError, LookupError, TypeError):
            return {}
        if version > FORMAT:
            raise InputError(f"{self.path} has format {version}, from a newer fedprobe. Upgrade to open it.")
        return marks

    def mark(self, **marks: str | None) -> None:
        write_text(self._marker, json.dumps(self.marks() | marks | {"fedprobe_format": FORMAT}, indent=1))

    def problems(self, subject: str | None = None) -> list[str]:
        if self.path.exists() and not self.path.is_dir():
            return [f"{self.path} is a file. Give --out a folder."]
        marks = self.marks()
        if not marks and any(not file.name.startswith(".") for file in self.path.glob("*")):
            return [f"{self.path} holds files that are not a run's. Give --out a new or empty folder."]
        if (
            subject
            and marks.get("subject") != subject
            and any(map(Path.exists, (self.model, self.report, self.property_report)))
        ):
            return [
                f"{self.path} holds the results of another run: its seed, data, model, training, federation, "
                "privacy or plug-in code differ. Use `run` or `score` with a new --out."
            ]
        return []

    @contextmanager
    def claim(self, subject: str) -> Iterator[None]:
        """Holds the folder against other runs, and sends logs to its run.log."""
        with ExitStack() as stack:
            if problems := self.problems(subject):
                raise InputError(*problems)
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.path / ".lock", timeout=0))
            except Timeout:
                raise InputError(
                    f"Another run is using {self.path}. Wait for it, or give another --out."
                ) from None
            except OSError as error:
                raise InputError(
                    f"Cannot write to {self.path}: {error.strerror}. Give another --out."
                ) from error
            if problems := self.problems(subject):  # another run may have finished in between
                raise InputError(*problems)
            self.mark(subject=subject)
            for unfinished in self.stages.glob(".tmp*"):  # what safetensors was writing when a run was killed
                unfinished.unlink()
            stack.enter_context(_logging_to(self.path / "run.log"))
            yield

    def is_reported(self, report: str) -> bool:
        files = (self.report, self.path / "report.html", self.path / "scores.csv", self.path / "clients")
        return self.marks().get("report") == report and all(file.exists() for file in files)

    def clear_report(self) -> None:
        self.mark(report=None)
        self.report.unlink(missing_ok=True)
        for page in self.path.glob("clients/*.html"):
            page.unlink()


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = logging.FileHandler(path, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s %(levelname)s %(message)s"))
    with ExitStack() as stack:
        stack.callback(handler.close)
        stack.callback(logging.captureWarnings, False)
        logging.captureWarnings(True)
        for logger in map(logging.getLogger, LOGGERS):
            stack.callback(vars(logger).update, handlers=logger.handlers, propagate=logger.propagate)
            stack.callback(logger.setLevel, logger.level)
            logger.handlers, logger.propagate = [handler], False
            logger.setLevel(logging.INFO)
        yield
