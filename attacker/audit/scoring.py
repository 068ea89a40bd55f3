"""Runs every attack on the signals. Nothing here sees the answer key."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from attacker.attacks import rmia, sides
from attacker.attacks.combined import Candidates, combined
from attacker.attacks.lira import lira_offline, lira_online
from attacker.attacks.res_mia import res_mia
from attacker.attacks.signals import log_softmax
from attacker.attacks.table import ShadowTable, Signals, tabulate
from attacker.attacks.training_free import TRAINING_FREE
from attacker.audit.evidence import SourceEvidence
from attacker.audit.naming import attack_names
from attacker.audit.settings import AttackSettings
from fl.seeds import stream


@dataclass(frozen=True)
class Population:
    """RMIA's signal on records that no model trained on."""

    target: np.ndarray  # (records,)
    shadows: np.ndarray  # (shadows, records)


@dataclass(frozen=True)
class Scorer:
    settings: AttackSettings
    candidates: Candidates
    answers: np.ndarray  # the target's (records, views, classes) logits
    seed: int
    trained_views: Sequence[int] = (0,)  # those that training could have shown a model
    decay: np.ndarray | None = None  # Res-MIA's curves, for images
    population: Population | None = None

    @cached_property
    def target(self) -> Signals:
        return self.tabulate([self.answers], 1)

    def tabulate(self, answers: Iterable[np.ndarray], models: int) -> Signals:
        return tabulate(answers, models, self.candidates.labels, self.temper)

    def temper(self, logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return rmia.tempered(logits, labels, self.settings.rmia.temperature, self.settings.rmia.signal)

    def all_scores(self, tables: dict[str, ShadowTable]) -> dict[str, np.ndarray]:
        names = attack_names({name: table.online for name, table in tables.items()}, self.decay is not None)
        return {name: self.score(name, tables) for name in names}

    def score(self, name: str, tables: dict[str, ShadowTable]) -> np.ndarray:
        attack, _, source = name.partition("/")
        if attack in TRAINING_FREE:
            return TRAINING_FREE[attack](log_softmax(self.answers[:, 0]), self.candidates.labels)
        if name == "res-mia":
            assert self.decay is not None
            return res_mia(self.decay)
        if attack == "combined":
            chosen = [table for own, table in tables.items() if table.online and source in (own, "all")]
            if source == "all" and {"central", "masked"} <= set(tables):  # a stand-in would meet itself
                chosen = [table for table in chosen if table is not tables["masked"]]
            return combined(self.target, chosen, self.candidates, stream(self.seed, "combined"))
        table = tables[source]
        if attack == "res-mia":
            return self.target.erosion[0] - np.mean(sides.both(table.signals.erosion, table.member), axis=0)
        if attack.startswith("rmia"):
            return self._rmia(table, online=attack == "rmia-online")
        lira = lira_online if attack == "lira-online" else lira_offline
        target, shadows = (
            signals.margins[:, :, self.trained_views] for signals in (self.target, table.signals)
        )
        return lira(target[0], shadows, table.member, self.settings.lira.spread == "per-record")

    def _rmia(self, table: ShadowTable, online: bool) -> np.ndarray:
        own = self.target.tempered[0], table.signals.tempered, table.member
        log_ratio: Callable[..., np.ndarray] = rmia.online_log_ratio
        if not online:
            slope = self.settings.rmia.offline_slope
            log_ratio = partial(
                rmia.offline_log_ratio, slope=rmia.fitted_slope(*own) if slope is None else slope
            )
        ratios = log_ratio(*own)
        if (population := self.population) is None:
            return ratios
        shadows = population.shadows if online else rmia.upper_half(population.shadows)
        others = log_ratio(population.target, shadows, np.zeros(shadows.shape, bool))
        return rmia.against_population(ratios, others, self.settings.rmia.gamma)


def source_evidence(
    table: ShadowTable, rows: np.ndarray | slice, training_images: int | None
) -> SourceEvidence:
    signals = table.signals
    return SourceEvidence(
        signals.margins[:, rows, 0],
        signals.correct[:, rows],
        table.member[:, rows],
        signals.entropy_by_count,
        training_images,
    )
