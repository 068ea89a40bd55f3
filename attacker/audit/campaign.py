"""What one audit asks of the model under audit and of its shadows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from attacker.audit.folder import RunFolder
from attacker.audit.target import Target
from attacker.blackbox import BlackBox
from attacker.shadows.outputs import Readout
from attacker.shadows.registry import SOURCES
from attacker.shadows.source import Knowledge, ShadowSet
from attacker.views import ORIGINAL, View, erosion_factors, shadow_views
from fl.seeds import derive
from fl.server import snapshot_path
from fl.stages import Stages
from fl.training.batches import DeviceData
from fl.training.hardware import choose_device
from fl.work import Work


class Campaign:
    def __init__(self, target: Target, folder: RunFolder, stages: Stages) -> None:
        self.target, self.folder, self.stages = target, folder, stages
        self.settings, self.plan = target.settings, target.plan

    @cached_property
    def data(self) -> DeviceData:
        return DeviceData(self.plan.dataset, choose_device(self.settings.device))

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

    def shadow_work(self) -> list[tuple[str, Sequence[Work]]]:
        training = [phase for each in self.shadow_sets.values() for phase in each.works.items()]
        readouts = [
            readout for each in (*self.readouts.values(), *self.round_readouts.values()) for readout in each
        ]
        return [
            *training,
            ("Querying the shadows", list({readout.path: readout for readout in readouts}.values())),
        ]

    @cached_property
    def _knowledge(self) -> Knowledge:
        own_seed = self.settings.model_copy(update={"seed": derive(self.settings.seed, "shadows")})
        return Knowledge(replace(self.plan, settings=own_seed), self.stages, self._ask_target)

    def _ask_target(self, records: np.ndarray) -> np.ndarray:
        return self.black_box.query(records, [ORIGINAL])[:, 0]
