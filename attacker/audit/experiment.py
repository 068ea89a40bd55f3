"""The stages of one experiment, each skipped if it is already done."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from attacker import __version__
from attacker.audit.config import dump_settings
from attacker.audit.folder import RunFolder
from attacker.audit.results import Report
from attacker.audit.settings import Settings
from attacker.audit.target import Target
from attacker.blackbox import BlackBox
from attacker.shadows.outputs import Readout, train_phases
from attacker.shadows.registry import SOURCES
from attacker.shadows.source import Knowledge, ShadowSet, Work
from attacker.views import ORIGINAL, View, erosion_factors, shadow_views
from fl.files import write_text
from fl.link import Link
from fl.progress import Progress
from fl.seeds import derive
from fl.server import snapshot_path
from fl.stages import Stages, duplicate, key
from fl.training.batches import DeviceData
from fl.training.hardware import choose_device


class Experiment:
    def __init__(
        self,
        settings: Settings,
        target: Target,
        folder: RunFolder,
        progress: Progress,
        lenders: Sequence[Path] = (),
    ) -> None:
        self.settings, self.target, self.folder, self.progress = settings, target, folder, progress
        self.plan = target.plan
        self.stages = Stages(folder.stages, lenders)
        self.data = DeviceData(self.plan.dataset, choose_device(settings.device))
        self.seconds: dict[str, float] = {}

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
            from attacker.audit.publish import publish

            return publish(
                gather_evidence(self), self.settings, self.folder, self._report_key(), self.progress
            )

    @cached_property
    def black_box(self) -> BlackBox:
        return BlackBox(self.target.open(self.folder.model), self.data)

    @cached_property
    def erosions(self) -> list[View]:
        if not self.plan.dataset.is_images:
            return []
        res_mia = self.settings.attacks.res_mia
        factors = res_mia.factors or erosion_factors(self.plan.dataset.input_shape)
        return [View(erosion=factor, enlargement=res_mia.enlargement) for factor in factors]

    @cached_property
    def views(self) -> list[View]:
        """What the shadows are queried on. The original comes first, and the coarsest erosion last."""
        if not self.plan.dataset.is_images:
            return [ORIGINAL]
        return shadow_views(self.erosions, self.settings.attacks.views)

    @cached_property
    def shadow_sets(self) -> dict[str, ShadowSet]:
        return {
            name: SOURCES[name](self._knowledge, own) for name, own in self.settings.shadows.named.items()
        }

    @cached_property
    def readouts(self) -> dict[str, list[Readout]]:
        return {
            name: [Readout(self._knowledge, shadow, self.views) for shadow in shadow_set.shadows]
            for name, shadow_set in self.shadow_sets.items()
        }

    @cached_property
    def round_readouts(self) -> dict[int, list[Readout]]:
        """For each round to be audited, the federated shadows as they were then."""
        federation = self.settings.federation
        if self.target.released or not federation.snapshots:
            return {}
        shadows = self.shadow_sets["federated"].shadows if "federated" in self.shadow_sets else []
        return {
            number: [
                Readout(
                    self._knowledge,
                    replace(shadow, path=snapshot_path(shadow.path, number, federation)),
                    [ORIGINAL],
                )
                for shadow in shadows
            ]
            for number in sorted({*federation.snapshots, federation.rounds})
        }

    @cached_property
    def _knowledge(self) -> Knowledge:
        own_seed = self.settings.model_copy(update={"seed": derive(self.settings.seed, "shadows")})
        return Knowledge(replace(self.plan, settings=own_seed), self.stages, self._ask_target)

    def _ask_target(self, records: np.ndarray) -> np.ndarray:
        return self.black_box.query(records, [ORIGINAL])[:, 0]

    def _finish(self, with_shadows: bool) -> None:
        """Ray starts once, and only if there is something left to train."""
        if self._release() and not (
            with_shadows and any(not work.path.exists() for _, works in self._shadow_work() for work in works)
        ):
            return
        started = time.perf_counter()
        starting = ExitStack()

        def work(link: Link) -> None:
            starting.close()
            self.seconds["start-up"] = time.perf_counter() - started
            if not self._release():
                train_phases(
                    [("Training the federation", [self.target.work(self.stages)])], link, self.progress
                )
                self._release()
            train_phases(self._shadow_work() if with_shadows else (), link, self.progress)

        with starting:
            starting.enter_context(self.progress.stage("Starting Ray and Flower", None))
            from fl.runtime import simulate

            simulate(self.plan, work)

    def _shadow_work(self) -> list[tuple[str, Sequence[Work]]]:
        training = [phase for each in self.shadow_sets.values() for phase in each.works.items()]
        readouts = [
            readout for each in (*self.readouts.values(), *self.round_readouts.values()) for readout in each
        ]
        return [
            *training,
            ("Querying the shadows", list({readout.path: readout for readout in readouts}.values())),
        ]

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
        shadows = [readout.path.name for readouts in self.readouts.values() for readout in readouts]
        settings = self.settings.model_dump(mode="json", exclude={"runtime"})
        return key(
            settings, model, names, self.plan.split.clients, self.plan.recipe_key, shadows, __version__
        )

    def _is_reported(self) -> bool:
        # A function may stand for a service, whose answers can change.
        if self.settings.released and self.settings.released.kind == "function":
            return False
        return self._release() and self.folder.is_reported(self._report_key())
