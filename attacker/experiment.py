"""The stages of one experiment, each skipped if it is already done."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from attacker import __version__
from attacker.audit.campaign import Campaign
from attacker.audit.config import dump_settings
from attacker.audit.folder import RunFolder
from attacker.audit.results import Report
from attacker.audit.target import Target
from fl.files import write_text
from fl.link import Link
from fl.progress import Progress
from fl.stages import Stages, duplicate, key
from fl.work import train_phases


class Experiment:
    def __init__(
        self, target: Target, folder: RunFolder, progress: Progress, lenders: Sequence[Path] = ()
    ) -> None:
        self.settings, self.plan, self.target = target.settings, target.plan, target
        self.folder, self.progress, self.stages = folder, progress, Stages(folder.stages, lenders)
        self.campaign = Campaign(target, folder, self.stages)
        self._seconds: dict[str, float] = {}

    def train(self) -> None:
        with self.folder.claim(self.target.subject):
            self._record_settings()
            self._finish(with_shadows=False)

    def audit(self) -> Report:
        with self.folder.claim(self.target.subject):
            if self._is_reported():
                return Report.model_validate_json(self.folder.report.read_bytes())
            self._record_settings()
            self._finish(with_shadows=True)
            from attacker.audit.gather import gather_evidence  # these bring in scikit-learn and matplotlib
            from attacker.publish import publish

            evidence = gather_evidence(self.campaign, self.progress, self._seconds)
            return publish(evidence, self.settings, self.folder, self._report_key(), self.progress)

    def _finish(self, with_shadows: bool) -> None:
        """Ray starts once, and only if there is something left to train."""
        if self._release() and not (
            with_shadows
            and any(not work.path.exists() for _, works in self.campaign.shadow_work() for work in works)
        ):
            return
        started = time.perf_counter()
        starting = ExitStack()

        def work(link: Link) -> None:
            starting.close()
            self._seconds["start-up"] = time.perf_counter() - started
            if not self._release():
                train_phases(
                    [("Training the federation", [self.target.work(self.stages)])], link, self.progress
                )
                self._release()
            train_phases(self.campaign.shadow_work() if with_shadows else (), link, self.progress)

        with starting:
            starting.enter_context(self.progress.stage("Starting Ray and Flower", None))
            from fl.runtime import simulate

            simulate(self.plan, work)

    def _release(self) -> bool:
        """Puts the trained model in the run folder. False if it has yet to be trained."""
        if self.target.released:
            return True
        federation = self.target.federation(self.stages)
        if federation.path.exists() and not self.folder.model.exists():
            duplicate(federation.path, self.folder.model)
        snapshots = (
            number for number in federation.settings.snapshots if number < federation.settings.rounds
        )
        return self.folder.model.exists() and all(
            federation.snapshot(number).exists() for number in snapshots
        )

    def _record_settings(self) -> None:
        # A report's own settings stand until another report replaces it.
        if not self.folder.report.exists():
            write_text(self.folder.config, dump_settings(self.settings))

    def _report_key(self) -> str:
        model = None if self.target.released else self.folder.model
        names = self.plan.dataset.class_names, self.plan.split.client_names, self.plan.dataset.record_names
        shadows = [readout.path.name for readouts in self.campaign.readouts.values() for readout in readouts]
        settings = self.settings.model_dump(mode="json", exclude={"runtime"})
        return key(
            settings, model, names, self.plan.split.clients, self.plan.recipe_key, shadows, __version__
        )

    def _is_reported(self) -> bool:
        # A function may stand for a service, and an ONNX file may keep its weights in others.
        if self.settings.released and self.settings.released.kind != "weights":
            return False
        return self._release() and self.folder.is_reported(self._report_key())
